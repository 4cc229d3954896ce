#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sm/routing/mesh.h"

namespace weft::routing {

/// The links that each switch may take toward one switch. Any choice among them obeys the rank rule.
class Candidates {
 public:
  Candidates(const Mesh& mesh, std::span<const std::uint32_t> ranks);

  /// Searches breadth-first from `target`, replacing the last result.
  void aim_at(SwitchId target);

  [[nodiscard]] SwitchId target() const { return order_[0]; }
  /// The switches that reach the target, nearest first, without the target itself.
  [[nodiscard]] std::span<const SwitchId> sources() const { return {order_.data() + 1, reached_ - 1}; }
  [[nodiscard]] std::span<const LinkId> of(SwitchId node) const {
    return {links_.data() + mesh_->first[node], states_[node].count};
  }
  /// Whether the links from one switch to its neighbour are candidates.
  [[nodiscard]] bool leads(SwitchId from, SwitchId to) const {
    return states_[from].distance == states_[to].distance + 1 &&
           (states_[to].outward_only || states_[to].rank < states_[from].rank);
  }

 private:
  struct State {
    std::uint32_t distance = 0;
    std::uint32_t rank = 0;
    LinkId first = 0;
    std::uint16_t count = 0;
    bool outward_only = false;
  };

  void offer_to_neighbours(SwitchId node);

  const Mesh* mesh_;
  std::vector<State> states_;
  std::vector<SwitchId> order_;
  std::size_t reached_ = 0;
  std::vector<LinkId> links_;
};

}  // namespace weft::routing
