#pragma once

#include <cstdint>
#include <optional>

namespace weft::sa {

/// The quantities that records give as codes, and that a query may bound with a selector.
enum class Scale : std::uint8_t { kMtu, kRate, kLifetime };

enum class Selector : std::uint8_t { kGreaterThan, kLessThan, kExactly, kBest };

/// What a code stands for, as a number that rises with the quantity: rate codes themselves don't.
/// For a rate it is Mb/s. Nothing for a code that has no meaning.
std::optional<std::uint32_t> magnitude(Scale scale, unsigned code);

/// The code of the greatest magnitude that is at most `limit`, or of the least if there is none.
unsigned code_at_most(Scale scale, std::uint32_t limit);

/// What a query asks of one quantity.
struct Bound {
  Scale scale{};
  Selector selector = Selector::kBest;
  unsigned code = 0;

  [[nodiscard]] bool valid() const { return selector == Selector::kBest || magnitude(scale, code); }
  /// These two need a valid bound, and a code with a meaning.
  [[nodiscard]] bool admits(unsigned offered) const;
  /// `available`, lowered as far as the bound demands. It may still not be admitted.
  [[nodiscard]] unsigned lower(unsigned available) const;
};

}  // namespace weft::sa
