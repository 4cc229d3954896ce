#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "lib/fabric/topology.h"

namespace weft::fabric {

/// Directed routes from the home port, kept as a tree of switches. A route changes only when it breaks.
class Paths {
 public:
  explicit Paths(const Topology& topology) : topology_(topology) {}

  /// Call with every node that was added or removed, or that gained or lost a cable.
  /// Returns the switches that lost their route, whether or not they found another.
  std::vector<Guid> mend(std::span<const Guid> touched);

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

    bool operator==(const Hop&) const = default;
  };

  [[nodiscard]] bool holds(const Node& node, const Hop& hop) const;
  [[nodiscard]] std::optional<Place> entry(PortRef port) const;
  void cut(const Node& node, std::vector<Guid>& orphans);
  void grow(std::span<const Guid> candidates);

  const Topology& topology_;
  std::unordered_map<Guid, Hop> hops_;
  /// Some route is as long as a route can be.
  bool at_limit_ = false;
};

}  // namespace weft::fabric
