#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sm/routing/levels.h"
#include "sm/routing/link_costs.h"

namespace weft::routing {

/// Routes one host at a time so that its traffic converges on its home path.
class FirstPass {
 public:
  FirstPass(const Mesh& mesh, const Levels& levels, LinkCosts& costs);

  /// Fills the column, but for the target's own entry, and adds its load.
  void route(const Candidates& candidates, std::span<const LinkId> home_path, Port* column);

 private:
  void follow(const Candidates& candidates, std::span<const LinkId> home_path);
  void spread(const Candidates& candidates);
  void attract(const Candidates& candidates, SwitchId node);
  Cost take_cheapest(const Candidates& candidates, SwitchId node);

  const Mesh& mesh_;
  const Levels& levels_;
  LinkCosts& costs_;
  /// By switch: the links into it from its level or below, without those that have a faster sibling.
  std::vector<std::vector<std::pair<SwitchId, LinkId>>> feeders_;
  std::vector<SwitchId> senders_;
  std::vector<std::uint16_t> turn_;

  /// By switch, for the column in hand. A choice is final once the switch has a cost.
  std::vector<LinkId> choice_;
  std::vector<Cost> cost_;
  std::vector<Cost> best_offer_;
  std::vector<SwitchId> frontier_;
  std::vector<SwitchId> attracted_;
};

}  // namespace weft::routing
