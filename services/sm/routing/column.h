#pragma once

#include <cstdint>

#include "sm/routing/routing.h"

namespace weft::routing {

/// The routes to one LID, for changing single entries while the links' loads stay right. Traffic counts
/// as load up to the first missing entry. Use one Column of a LID at a time.
class Column {
 public:
  Column(Routing& routing, Lid lid) : Column(routing, lid, routing.places[lid]) {}
  Column(Routing& routing, Lid lid, const Place& place)
      : routing_(routing),
        lid_(lid),
        target_(place.end.node),
        loaded_(place.loaded()),
        ports_(routing.table.column(lid)) {}

  [[nodiscard]] Lid lid() const { return lid_; }
  [[nodiscard]] SwitchId target() const { return target_; }
  [[nodiscard]] bool loaded() const { return loaded_; }
  [[nodiscard]] Port port(SwitchId node) const { return ports_[node]; }
  [[nodiscard]] const Port* ports() const { return ports_; }
  /// Null at the target and where the entry is missing.
  [[nodiscard]] Link* hop(SwitchId node) const {
    return node == target_ ? nullptr : routing_.network.link(node, ports_[node]);
  }
  [[nodiscard]] bool leaves_by(End end) const { return ports_[end.node] == end.port && end.node != target_; }
  [[nodiscard]] bool goes_inward(SwitchId node) const {
    const Link* link = hop(node);
    return link && routing_.network.inward(node, link->peer);
  }

  /// Visits the neighbours whose next hop is `node`.
  template <class Visit>
  void for_each_feeder(SwitchId node, const Visit& visit) const {
    for (const Link& link : routing_.network.nodes[node].links) {
      if (link.usable() && leaves_by({link.peer, link.peer_port})) visit(link.peer);
    }
  }

  /// The hosts that send to this LID from the switch itself, and from it or through it.
  [[nodiscard]] std::int64_t own_senders(SwitchId node) const {
    return loaded_ ? routing_.network.nodes[node].hosts : 0;
  }
  [[nodiscard]] std::int64_t senders(SwitchId node) const;

  /// What a route looks like from its first link on, with `senders` more hosts on it.
  struct Prospect {
    std::uint32_t hops = 0;
    bool arrives = false;
    bool active = true;
    /// The greatest weighted load, and the sum of their squares.
    std::int64_t bottleneck = 0;
    double strain = 0;
  };
  [[nodiscard]] Prospect prospect(const Link& first, std::int64_t senders) const;
  /// Whether the switch can take this link of its own with no banned turn, before or after it.
  [[nodiscard]] bool allows(SwitchId node, const Link& link) const;

  /// Adds load along the switch's route.
  void push(SwitchId node, std::int64_t senders);
  /// Adds (`sign` 1) or removes (-1) the load of all senders.
  void push_all(int sign);
  /// Changes an entry and no load.
  void write(SwitchId node, Port port);
  /// Changes an entry, and takes its load along.
  void move(SwitchId node, Port port);
  /// Lets the history know the entry before it changes.
  void remember(SwitchId node);

 private:
  Routing& routing_;
  Lid lid_;
  SwitchId target_;
  bool loaded_;
  const Port* ports_;
};

}  // namespace weft::routing
