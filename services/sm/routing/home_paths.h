#pragma once

#include <cstdint>
#include <vector>

#include "sm/routing/levels.h"

namespace weft::routing {

/// Gives each host the one way down the tree on which its traffic should converge.
class HomePaths {
 public:
  /// `homes` counts, by link, the home paths that climb it already.
  HomePaths(const Mesh& mesh, const Levels& levels, std::vector<std::uint16_t> homes);

  /// The links of the next home path of a switch, upward. Each is the uplink with fewest home paths for
  /// its speed, then into the group least recently entered, then least recently taken, then of lowest port.
  std::vector<LinkId> climb(SwitchId from);

  [[nodiscard]] const std::vector<std::uint16_t>& homes() const { return homes_; }

 private:
  [[nodiscard]] LinkId best_uplink(SwitchId node) const;

  const Mesh& mesh_;
  const Levels& levels_;
  std::vector<std::uint16_t> homes_;
  std::vector<std::uint64_t> link_taken_at_;
  std::vector<std::uint64_t> group_entered_at_;
  std::uint64_t clock_ = 0;
};

}  // namespace weft::routing
