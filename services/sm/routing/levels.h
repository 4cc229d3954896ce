#pragma once

#include <cstdint>
#include <vector>

#include "sm/routing/mesh.h"

namespace weft::routing {

/// The tree that a fabric resembles. It guides balance only: safety never depends on it.
struct Levels {
  /// A leaf has at least half the median host count of the switches that have hosts, or shares most
  /// of its neighbours with one such switch. Without hosts every switch is a leaf.
  explicit Levels(const Mesh& mesh);

  /// By switch: the distance to a leaf.
  std::vector<std::uint32_t> level;
  /// By switch: one of the same level that stands for their component among the switches of that level
  /// or more, such as a plane of a fat-tree.
  std::vector<SwitchId> group;
};

}  // namespace weft::routing
