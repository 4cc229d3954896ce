#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "lib/mad/ids.h"

namespace weft::fabric {

inline constexpr std::size_t kLidsPerBlock = 64;
inline constexpr std::size_t kMaxLftBlocks = (raw(kMaxUnicastLid) + 1) / kLidsPerBlock;
/// The entry that makes a switch discard a LID's packets.
inline constexpr std::uint8_t kNoRoute = 255;

/// The out ports of 64 consecutive LIDs.
using LftBlock = std::array<std::uint8_t, kLidsPerBlock>;

inline constexpr LftBlock kEmptyBlock = [] {
  LftBlock block{};
  block.fill(kNoRoute);
  return block;
}();

constexpr std::size_t block_of(Lid lid) { return raw(lid) / kLidsPerBlock; }

/// What one switch is known to hold in its linear forwarding table, from its own replies.
class SwitchTable {
 public:
  [[nodiscard]] std::size_t block_count() const { return blocks_.size(); }
  [[nodiscard]] bool knows(std::size_t index) const { return index < known_.size() && known_[index]; }

  /// A block that is not known reads as empty.
  [[nodiscard]] const LftBlock& block(std::size_t index) const {
    return index < blocks_.size() ? blocks_[index] : kEmptyBlock;
  }
  [[nodiscard]] std::uint8_t port(Lid lid) const { return block(block_of(lid))[raw(lid) % kLidsPerBlock]; }

  void set(std::size_t index, const LftBlock& ports) {
    if (index >= blocks_.size()) grow(index + 1);
    blocks_[index] = ports;
    known_[index] = true;
  }

  /// Makes room for exactly `count` blocks: doubling would waste much of a large fabric's memory.
  void grow(std::size_t count) {
    if (count <= blocks_.size()) return;
    blocks_.reserve(count);
    blocks_.resize(count, kEmptyBlock);
    known_.resize(count);
  }

 private:
  std::vector<LftBlock> blocks_;
  std::vector<bool> known_;
};

}  // namespace weft::fabric
