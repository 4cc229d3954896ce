#pragma once

#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "lib/fabric/topology.h"

namespace weft::fabric {

/// Shortest directed routes from the home port, kept as a tree of switches. A route changes only when it
/// breaks or a shorter one opens: each needless hop is one more cable whose loss would cut a switch off.
class Paths {
 public:
  explicit Paths(const Topology& topology) : topology_(topology) {}

  /// Call with every node that was added or removed, or that gained or lost a cable.
  /// Returns the switches that lost their route, whether or not they found another.
  std::vector<Guid> mend(std::span<const Guid> touched);
  /// Does as mend(), for no more than one new cable between nodes that are there already.
  void take_shortcut(PortRef end);

  /// The route on which the SMPs for `port` go: for a CA it enters by that very port.
  /// Nothing if there is none within 63 hops.
  [[nodiscard]] std::optional<mad::DirectedPath> to(PortRef port) const;
  /// The ports by which that route leaves each node, from the home port on.
  [[nodiscard]] std::vector<Place> exits(PortRef port) const;
  /// The fabric goes on behind it: it is a switch's port, or the home port.
  [[nodiscard]] bool leads_on(PortRef port) const {
    return port.node->is_switch() || port.place() == topology_.home();
  }

 private:
  struct Hop {
    /// Empty for the home node.
    Place from;
    unsigned depth = 0;
  };
  /// The depth that a switch would have, the port that would lead to it, and the switch.
  using Offers = std::set<std::tuple<unsigned, Place, Guid>>;

  [[nodiscard]] bool holds(const Node& node, const Hop& hop) const;
  [[nodiscard]] std::optional<Place> entry(PortRef port) const;
  void cut(const Node& node, std::vector<Guid>& orphans);
  [[nodiscard]] bool shortens(unsigned depth, Guid node) const;
  void offer(PortRef exit, Offers& offers) const;
  void spread(Offers& offers);

  const Topology& topology_;
  std::unordered_map<Guid, Hop> hops_;
};

}  // namespace weft::fabric
