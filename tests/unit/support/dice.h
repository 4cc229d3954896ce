#pragma once

#include <cstdint>
#include <iterator>

#include "lib/runtime/time.h"

namespace weft::test {

/// Seeded choices that are the same with every standard library, which <random>'s distributions are not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  /// SplitMix64.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e37'79b9'7f4a'7c15;
    bits = (bits ^ bits >> 30) * 0xbf58'476d'1ce4'e5b9;
    bits = (bits ^ bits >> 27) * 0x94d0'49bb'1331'11eb;
    return bits ^ bits >> 31;
  }
  unsigned below(std::size_t bound) { return static_cast<unsigned>(next() % bound); }
  /// Both ends included.
  unsigned between(unsigned low, unsigned high) { return low + below(high - low + 1); }
  bool chance(double share) { return share > 0 && static_cast<double>(next() >> 11) < share * 0x1p53; }
  Duration up_to(Duration longest) { return Duration(next() % (longest.count() + 1)); }

  /// `items` is not empty.
  template <class Items>
  decltype(auto) pick(Items&& items) {
    return *std::next(std::begin(items), below(std::size(items)));
  }

 private:
  std::uint64_t state_;
};

}  // namespace weft::test
