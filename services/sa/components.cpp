#include "sa/components.h"

#include <algorithm>
#include <bit>

namespace weft::sa {
namespace {

constexpr std::uint32_t kMatchCapabilitiesByBit = 1U << 31;
constexpr std::uint64_t kPartitionBits = 0x7fff;

/// Whether `holds(index)` for each component that the query names. Bits past the last are reserved.
template <class Holds>
bool all_named(Components components, const Query& query, Holds holds) {
  for (std::uint64_t rest = query.mask; rest != 0; rest &= rest - 1) {
    const auto index = static_cast<std::size_t>(std::countr_zero(rest));
    if (index < components.size() && !holds(index)) return false;
  }
  return true;
}

bool agrees(Components components, const Query& query, mad::Bytes record, std::size_t index) {
  const Component& component = components[index];
  if (component.match == Match::kAny || component.match == Match::kLookedUp) return true;
  if (component.width > 64) {
    const auto part = [&](mad::Bytes all) { return all.subspan(component.offset / 8, component.width / 8); };
    return std::ranges::equal(part(query.record), part(record));
  }
  const std::uint64_t asked = get(query.record, component.field());
  const std::uint64_t offered = get(record, component.field());
  switch (component.match) {
    case Match::kCapabilities:
      if ((query.header.modifier & kMatchCapabilitiesByBit) == 0) return offered == asked;
      [[fallthrough]];
    case Match::kAllBits:
      return (offered & asked) == asked;
    case Match::kPKey:
      return ((offered ^ asked) & kPartitionBits) == 0;
    case Match::kSelected:
      return bound_of(components, query, index).admits(static_cast<unsigned>(offered));
    default:
      return offered == asked;
  }
}

}  // namespace

Bound bound_of(Components components, const Query& query, std::size_t index) {
  const Component& component = components[index];
  if (!query.names(index)) return {component.scale};
  const auto selector = static_cast<Selector>(get(query.record, components[index - 1].field()));
  return {component.scale, query.names(index - 1) ? selector : Selector::kExactly,
          static_cast<unsigned>(get(query.record, component.field()))};
}

bool makes_sense(Components components, const Query& query) {
  return all_named(components, query, [&](std::size_t index) {
    return components[index].match != Match::kSelected || bound_of(components, query, index).valid();
  });
}

bool matches(Components components, const Query& query, mad::Bytes record) {
  return all_named(components, query,
                   [&](std::size_t index) { return agrees(components, query, record, index); });
}

}  // namespace weft::sa
