#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sm/routing/destinations.h"
#include "sm/routing/link_costs.h"

namespace weft::routing {

/// How often the hosts are worth routing again. The budget is in work, not time, so that tables are
/// reproducible. None if the links between any two levels are evenly loaded: each present path is then
/// the cheapest once its own load is taken off.
unsigned refining_passes(const Mesh& mesh, const Levels& levels, const LinkCosts& costs, std::size_t hosts);

/// Routes one host at a time again, now that the load of all others is known.
class Refiner {
 public:
  Refiner(const Mesh& mesh, std::span<const Target> targets, LinkCosts& costs, Table& table);

  /// Every switch takes its cheapest candidate; a tie keeps the present one. Returns whether any changed.
  bool refine(const Candidates& candidates, const Destination& host);

 private:
  /// In shift traffic, a switch that sends to host d is likely to send to host d + `distance` too.
  struct Companion {
    std::uint32_t distance = 0;
    Cost penalty = 0;
  };

  void find_companions(const Target& target);
  void penalise(SwitchId node, std::uint32_t number);
  [[nodiscard]] LinkId cheapest(std::span<const LinkId> links, LinkId present) const;

  const Mesh& mesh_;
  LinkCosts& costs_;
  /// By host number.
  std::vector<Port*> columns_;
  /// By switch.
  std::vector<std::vector<Companion>> companions_;
  std::vector<std::vector<LinkId>> link_at_port_;
  std::vector<LinkId> choice_;
  std::vector<Cost> cost_;
  /// By port, for the switch in hand.
  std::array<Cost, kNoRoute + 1> penalty_{};
};

}  // namespace weft::routing
