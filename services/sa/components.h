#pragma once

#include <array>
#include <span>

#include "sa/query.h"
#include "sa/scale.h"

// A record is a run of components, one for each bit of a query's mask.
namespace weft::sa {

enum class Match : std::uint8_t {
  kEqual,
  /// Reserved, or of no weight in the choice of records.
  kAny,
  /// It names a port in more ways than one, so the record's finder looks it up instead.
  kLookedUp,
  /// The record has every bit that the query has.
  kAllBits,
  /// As kAllBits if the top bit of the query's modifier is set, otherwise as kEqual.
  kCapabilities,
  /// Equal but for the membership bit.
  kPKey,
  /// Bounded by the selector in the component before it.
  kSelected,
};

struct Component {
  /// In bits. Over 64, it is whole bytes and is matched as kEqual or not at all.
  unsigned width = 0;
  Match match = Match::kEqual;
  /// For Match::kSelected.
  Scale scale{};
  /// Set by lay_out.
  unsigned offset = 0;

  [[nodiscard]] constexpr mad::Field field() const { return {offset, width}; }
};

using Components = std::span<const Component>;

/// Places each component right after the one before it.
template <std::size_t Count>
constexpr std::array<Component, Count> lay_out(const Component (&components)[Count]) {
  std::array<Component, Count> placed = std::to_array(components);
  for (std::size_t i = 1; i < Count; ++i) placed[i].offset = placed[i - 1].offset + placed[i - 1].width;
  return placed;
}

/// The bytes that the components cover.
constexpr std::size_t size_of(Components components) {
  return (components.back().offset + components.back().width) / 8;
}

/// What `query` asks of a Match::kSelected component. A value without a selector is meant exactly.
Bound bound_of(Components components, const Query& query, std::size_t index);

/// Every code that the query names has a meaning.
bool makes_sense(Components components, const Query& query);

/// `query` makes sense, and its record is as long as `record`.
bool matches(Components components, const Query& query, mad::Bytes record);

}  // namespace weft::sa
