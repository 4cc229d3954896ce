#include "sa/scale.h"

#include <algorithm>
#include <array>

namespace weft::sa {
namespace {

constexpr unsigned kLargestMtu = 5;
constexpr unsigned kLongestLifetime = 63;
constexpr unsigned kSlowestRate = 2;

/// In Mb/s, from kSlowestRate on.
constexpr auto kRates = std::to_array<std::uint32_t>(
    {2'500,   10'000, 30'000,  5'000,   20'000,  40'000, 60'000, 80'000,  120'000, 14'000,  56'000,   112'000,
     168'000, 25'000, 100'000, 200'000, 300'000, 28'000, 50'000, 400'000, 600'000, 800'000, 1'200'000});

unsigned rate_at_most(std::uint32_t mbps) {
  unsigned best = 0;
  for (unsigned i = 1; i < kRates.size(); ++i) {
    if (kRates[i] <= mbps && kRates[i] > kRates[best]) best = i;
  }
  return kSlowestRate + best;
}

}  // namespace

std::optional<std::uint32_t> magnitude(Scale scale, unsigned code) {
  if (scale == Scale::kRate) {
    if (code < kSlowestRate || code - kSlowestRate >= kRates.size()) return std::nullopt;
    return kRates[code - kSlowestRate];
  }
  if (scale == Scale::kMtu && (code == 0 || code > kLargestMtu)) return std::nullopt;
  return code;
}

unsigned code_at_most(Scale scale, std::uint32_t limit) {
  if (scale == Scale::kRate) return rate_at_most(limit);
  return scale == Scale::kMtu ? std::clamp(limit, 1U, kLargestMtu) : std::min(limit, kLongestLifetime);
}

bool Bound::admits(unsigned offered) const {
  switch (selector) {
    case Selector::kGreaterThan:
      return magnitude(scale, offered) > magnitude(scale, code);
    case Selector::kLessThan:
      return magnitude(scale, offered) < magnitude(scale, code);
    case Selector::kExactly:
      return offered == code;
    case Selector::kBest:
      break;
  }
  return true;
}

unsigned Bound::lower(unsigned available) const {
  if (selector != Selector::kLessThan && selector != Selector::kExactly) return available;
  std::uint32_t limit = *magnitude(scale, code);
  if (selector == Selector::kLessThan && limit > 0) --limit;
  return code_at_most(scale, std::min(limit, *magnitude(scale, available)));
}

}  // namespace weft::sa
