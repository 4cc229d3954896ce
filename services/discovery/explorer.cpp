#include "discovery/explorer.h"

#include <algorithm>

namespace weft::discovery {

using fabric::Node;
using fabric::Place;
using fabric::PortRef;
using Kind = Finding::Kind;
namespace attribute = mad::attribute;

namespace {

/// A cable would have to be moved back and forth this often, in step with our probes, to pass for a
/// duplicate.
constexpr unsigned kDisputeRounds = 3;

bool urgent(const Ticket& ticket) { return ticket->depth != Depth::kWalk && ticket->depth != Depth::kRetry; }
bool cancelled(const mad::Reply& reply) { return reply.result == mad::Result::kCancelled; }
Place place_of(const mad::NodeInfo& seen) { return {seen.node_guid(), seen.local_port()}; }

bool is_node(const Node& node, const mad::NodeInfo& seen) {
  return node.guid == seen.node_guid() && node.type == seen.type() &&
         node.info.port_count() == seen.port_count();
}

bool is_port(PortRef port, const mad::NodeInfo& seen) {
  return is_node(*port.node, seen) && port.number == seen.local_port() &&
         port.node->end_port(port.number).guid == seen.port_guid();
}

}  // namespace

void Explorer::walk(Task on_done) {
  const Ticket ticket = open(Depth::kWalk, std::move(on_done));
  if (!topology_.nodes().empty()) {
    for (const auto& [guid, node] : topology_.nodes()) {
      if (node.is_switch() || guid == topology_.home().node) visit(guid, {}, ticket);
    }
    return;
  }
  prober_.get({}, attribute::kNodeInfo, true, [this, ticket](const mad::Reply& reply) {
    if (reply.ok() && mad::NodeInfo{reply.data()}.plausible()) admit({}, {reply.data()}, ticket);
  });
}

void Explorer::probe(Guid node, const Ports& ports, Task on_done) {
  const Node* found = topology_.find(node);
  const Ticket ticket =
      open(found != nullptr && found->is_switch() ? Depth::kCables : Depth::kHosts, std::move(on_done));
  if (found == nullptr) return;
  if (found->is_switch()) {
    visit(node, ports, ticket);
    return;
  }
  for_each_port(*found, [&](PortRef port) {
    const bool asked = ports.empty() || std::ranges::find(ports, port.number) != ports.end();
    if (asked && topology_.attached(port)) visit(way_to(port), ticket);
  });
}

void Explorer::sweep(Task on_done) {
  const Ticket ticket = open(Depth::kCables, std::move(on_done));
  for (const auto& entry : topology_.nodes()) {
    if (!entry.second.is_switch()) continue;
    const Guid guid = entry.first;
    prober_.get(Target::at(guid), attribute::kSwitchInfo, false,
                [this, guid, ticket](const mad::Reply& reply) {
                  const Node* node = topology_.find(guid);
                  if (node == nullptr || cancelled(reply)) return;
                  if (!reply.ok()) {
                    doubt(*node, ticket);
                  } else if (const mad::SwitchInfo info{reply.data()};
                             info.port_state_change() || info != node->switch_info) {
                    map_.record(*node, info, reply.sent_at);
                  }
                });
  }
}

void Explorer::check_home(Task on_done) {
  const Ticket ticket = open(Depth::kCables, std::move(on_done));
  const PortRef home = topology_.find(topology_.home());
  if (!home || home.node->is_switch()) return;
  prober_.get_port(Target::at(home.node->guid), home.number, &home.port(), true,
                   [this, home, ticket](const mad::Reply& reply) {
                     if (reply.ok() && mad::PortInfo{reply.data()}.state() != mad::PortState::kActive)
                       visit(home.place(), ticket);
                   });
}

void Explorer::retry_findings(Task on_done) {
  const Ticket ticket = open(Depth::kRetry, std::move(on_done));
  for (const auto& entry : map_.findings()) {
    const Place place = entry.first;
    visit(place.node, place.port == kManagementPort ? Ports{} : Ports{place.port}, ticket);
  }
}

Ticket Explorer::open(Depth depth, Task on_done, unsigned round) {
  return errands_.open(depth, [this, round, on_done = std::move(on_done)](const Errand& over) {
    merges_ -= over.merging ? 1 : 0;
    std::vector<Place> disputed;
    for (const Place place : over.disputed) {
      if (map_.sighting(place)) disputed.push_back(place);
    }
    if (disputed.empty()) {
      on_done();
    } else {
      argue(disputed, on_done, round + 1);
    }
  });
}

/// Looks at each rival's place, and only then at each disputed port.
void Explorer::argue(const std::vector<Place>& disputed, Task on_done, unsigned round) {
  const Time since = scheduler_.now();
  const Ticket rivals =
      errands_.open(Depth::kCables, [=, this, on_done = std::move(on_done)](const Errand& over) {
        merges_ -= over.merging ? 1 : 0;
        const Ticket again = open(Depth::kCables, on_done, round);
        for (const Place place : over.disputed) {
          if (round < kDisputeRounds)
            again->disputed.insert(place);
          else if (std::ranges::find(disputed, place) == disputed.end())
            map_.report(place, {Kind::kUnsettled});
        }
        for (const Place place : disputed) {
          if (!map_.sighting(place)) continue;
          if (round < kDisputeRounds) {
            visit(place, again);
          } else {
            judge(place, since);
          }
        }
      });
  for (const Place place : disputed) {
    const mad::NodeInfo seen = *map_.sighting(place);
    if (const auto rival = rival_of(seen)) visit(rival->other, rivals);
    if (const PortRef far = topology_.find(place_of(seen)); far && far.node->is_switch()) {
      visit(far.place(), rivals);
    }
  }
}

void Explorer::judge(Place place, Time since) {
  const mad::NodeInfo seen = *map_.sighting(place);
  const auto rival = rival_of(seen);
  const auto just_read = [&](Place witness) {
    const PortRef port = topology_.find(witness);
    return port && port.port().read_at >= since && !map_.findings().contains(witness);
  };
  const PortRef far = topology_.find(place_of(seen));
  const bool far_denies_it = !far || !far.node->is_switch() || just_read(far.place());
  map_.report(place, rival && just_read(rival->other) && far_denies_it ? *rival : Finding{Kind::kUnsettled});
}

/// What in the map already has one of the GUIDs that were seen. Node and port GUIDs are judged apart, since
/// one adapter's port GUID may be another's node GUID.
std::optional<Finding> Explorer::rival_of(const mad::NodeInfo& seen) const {
  if (const Node* node = topology_.find(seen.node_guid())) {
    PortRef holder;
    for_each_port(*node, [&](PortRef port) {
      const bool clashes = node->is_switch() || !is_node(*node, seen) || port.number == seen.local_port();
      if (!holder && clashes && topology_.attached(port)) holder = port;
    });
    if (holder) return Finding{Kind::kDuplicate, node->guid, way_to(holder)};
  }
  if (const PortRef holder = topology_.find_port(seen.port_guid())) {
    return Finding{Kind::kDuplicate, seen.port_guid(), way_to(holder)};
  }
  return std::nullopt;
}

/// The port whose cable leads to `port`'s node; for the home node, the home port.
Place Explorer::way_to(PortRef port) const {
  if (!map_.paths().leads_on(port)) return port.node->far_end(port.number);
  const std::vector<Place> exits = map_.paths().exits(port);
  return exits.empty() ? topology_.home() : exits.back();
}

void Explorer::visit(Guid guid, const Ports& ports, const Ticket& ticket) {
  const std::shared_ptr<void> watched = urgent(ticket) ? tracer_.watch(guid, ticket) : nullptr;
  prober_.get(Target::at(guid), attribute::kNodeInfo, urgent(ticket),
              [this, guid, ports, ticket, watched](const mad::Reply& reply) {
                const Node* node = topology_.find(guid);
                if (node == nullptr || cancelled(reply)) return;
                if (reply.ok() && is_node(*node, {reply.data()})) {
                  read(*node, ports, ticket);
                } else {
                  doubt(*node, ticket);
                }
              });
}

void Explorer::read(const Node& node, const Ports& ports, const Ticket& ticket) {
  const Guid guid = node.guid;
  if (ports.empty() || !node.is_switch()) {
    map_.settle(node.place(kManagementPort));
    read_name(guid, Target::at(guid), ticket);
  }
  if (!node.is_switch()) {
    inspect({&node, topology_.home().port}, ticket);
    return;
  }
  // These two show whether the switch has rebooted.
  inspect({&node, kManagementPort}, ticket);
  prober_.get(Target::at(guid), attribute::kSwitchInfo, urgent(ticket), [=, this](const mad::Reply& reply) {
    const Node* found = topology_.find(guid);
    if (found == nullptr || cancelled(reply)) return;
    if (reply.ok()) {
      map_.record(*found, {reply.data()}, reply.sent_at);
    } else {
      map_.report({guid, kManagementPort}, {Kind::kUnreadable});
    }
  });
  for (std::size_t number = 1; number < node.ports.size(); ++number) {
    const PortNum port = port_num(number);
    if (ports.empty() || std::ranges::find(ports, port) != ports.end()) inspect({&node, port}, ticket);
  }
}

void Explorer::read_name(Guid guid, Target target, const Ticket& ticket) {
  prober_.get(target, attribute::kNodeDescription, urgent(ticket),
              [this, guid, ticket](const mad::Reply& reply) {
                const Node* node = topology_.find(guid);
                if (node != nullptr && reply.ok()) map_.rename(*node, mad::decode_description(reply.data()));
              });
}

/// The node is dead, or its route is. All its neighbours are asked at once, not one time-out after another.
void Explorer::doubt(const Node& node, const Ticket& ticket) {
  map_.report(node.place(kManagementPort), {Kind::kUnreadable});
  if (!ticket->doubted.insert(node.guid).second) return;
  for_each_port(node, [&](PortRef port) {
    const PortRef far = port.far_end();
    if (far && map_.paths().leads_on(far)) visit(far.place(), ticket);
  });
}

void Explorer::inspect(PortRef port, const Ticket& ticket) {
  auto on_reply = [this, place = port.place(), ticket](const mad::Reply& reply) {
    const PortRef near = topology_.find(place);
    if (!near || cancelled(reply)) return;
    if (!reply.ok()) {
      map_.report(place, {Kind::kUnreadable});
      return;
    }
    if (!map_.record(near, {reply.data()}, reply.sent_at) || place.port == kManagementPort) return;
    if (near.port().info.link_up()) {
      look_through(place, ticket);
    } else {
      map_.settle(place);
      drop(near, ticket);
    }
  };
  prober_.get_port(Target::at(port.node->guid), port.number, &port.node->end_port(port.number),
                   urgent(ticket), std::move(on_reply));
}

void Explorer::look_through(Place place, const Ticket& ticket, bool second_look) {
  if (!prober_.reaches(Target::behind(place))) {
    if (!topology_.find(place).far_end()) map_.report(place, {Kind::kTooDeep});
    return;
  }
  prober_.get(
      Target::behind(place), attribute::kNodeInfo, urgent(ticket), [=, this](const mad::Reply& reply) {
        const PortRef near = topology_.find(place);
        // A newer reading of the port has its own look, or found it down.
        if (!near || cancelled(reply) || reply.sent_at < near.port().read_at || !near.port().info.link_up())
          return;
        if (reply.ok() && mad::NodeInfo{reply.data()}.plausible()) {
          meet(place, {reply.data()}, ticket);
        } else if (reply.result != mad::Result::kTimedOut) {
          give_up_on(near, Kind::kNonsense, ticket);
        } else if (near.far_end() && near.far_end().node->is_switch() && !second_look) {
          // Giving up a cable between switches moves routes, so be sure.
          look_through(place, ticket, true);
        } else {
          give_up_on(near, Kind::kSilent, ticket);
        }
      });
}

void Explorer::give_up_on(PortRef port, Finding::Kind why, const Ticket& ticket) {
  const Place place = port.place();
  // A link that stayed Active still has the same host on it, whose traffic doesn't need its agent.
  const bool same_host = port.far_end() && !port.far_end().node->is_switch() &&
                         port.port().info.state() == mad::PortState::kActive;
  if (!same_host) drop(port, ticket);
  map_.report(place, {why});
}

void Explorer::meet(Place place, const mad::NodeInfo& seen, const Ticket& ticket) {
  const PortRef near = topology_.find(place);
  if (near.far_end() && is_port(near.far_end(), seen)) {
    confirm(near, ticket);
    return;
  }
  drop(near, ticket);
  if (!topology_.find(place)) return;
  if (place_of(seen) == place) {
    // A loopback plug.
    map_.settle(place);
    return;
  }
  map_.note_sighting(place, seen);
  introduce(place, ticket);
}

/// The cable is the one on the map. Unless it is Active it has been down, and its far end may have rebooted.
void Explorer::confirm(PortRef near, const Ticket& ticket) {
  map_.settle(near.place());
  const PortRef far = near.far_end();
  const bool active = near.port().info.state() == mad::PortState::kActive;
  if (map_.paths().leads_on(far)) {
    ticket->followed.insert(near.place());
    const bool look = !active && ticket->depth != Depth::kWalk && ticket->followed.insert(far.place()).second;
    if (look) visit(far.place(), ticket);
  } else if (!active || ticket->depth != Depth::kCables) {
    mad::NodeInfo seen = far.node->info;
    seen.set_port(far.number, far.port().guid);
    read_host_port(near.place(), seen, ticket);
    read_name(far.node->guid, Target::behind(near.place()), ticket);
  }
}

/// Acts on a port's sighting of something that the map doesn't have there.
void Explorer::introduce(Place place, const Ticket& ticket) {
  const auto seen = map_.sighting(place);
  if (!seen) return;
  const Node* node = topology_.find(seen->node_guid());
  if (const auto busy = admitting_.find(seen->node_guid()); busy != admitting_.end()) {
    busy->second.push_back({place, ticket});
  } else if (node != nullptr && is_node(*node, *seen) && map_.paths().leads_on({node, seen->local_port()})) {
    join_switches(topology_.find(place), {node, seen->local_port()}, ticket);
  } else if (rival_of(*seen)) {
    ticket->disputed.insert(place);
  } else if (node == nullptr) {
    admit(place, *seen, ticket);
  } else {
    read_host_port(place, *seen, ticket);
  }
}

void Explorer::join_switches(PortRef near, PortRef far, const Ticket& ticket) {
  const auto back = map_.sighting(far.place());
  const bool agreed = back && is_port(near, *back);
  // A switch that is 63 hops away can't look back.
  const bool blind = !prober_.reaches(Target::behind(far.place())) && far.port().known && !far.far_end();
  if ((agreed || blind) && far.number != kManagementPort) {
    map_.link(near, far);
  } else {
    ticket->disputed.insert(near.place());
  }
}

/// Reads the one port of a known CA or router that `place` leads to.
void Explorer::read_host_port(Place place, const mad::NodeInfo& seen, const Ticket& ticket) {
  auto on_reply = [=, this](const mad::Reply& reply) {
    const PortRef near = topology_.find(place);
    if (!near || cancelled(reply)) return;
    const PortRef far = topology_.find(place_of(seen));
    const auto sighting = map_.sighting(place);
    const bool known_cable = far && near.far_end() == far;
    if (!known_cable && !(sighting && sighting->bytes == seen.bytes)) return;
    if (!reply.ok()) {
      give_up_on(near, Kind::kSilent, ticket);
    } else if (known_cable) {
      map_.record(far, {reply.data()}, reply.sent_at);
    } else if (!far || rival_of(seen)) {
      introduce(place, ticket);
    } else {
      map_.record(far, {reply.data()}, reply.sent_at, seen.port_guid());
      map_.link(near, far);
    }
  };
  prober_.get_port(Target::behind(place), seen.local_port(), &topology_.find(place_of(seen)).port(),
                   urgent(ticket), std::move(on_reply));
}

void Explorer::admit(Place from, const mad::NodeInfo& seen, const Ticket& ticket) {
  if (!prober_.reaches(Target::behind(from))) return;
  admitting_[seen.node_guid()];
  read_node(prober_, Target::behind(from), seen, urgent(ticket), [=, this](const NewNode& read) {
    const std::vector<Arrival> others = std::move(admitting_.extract(seen.node_guid()).mapped());
    take_in(from, read, ticket);
    for (const Arrival& other : others) introduce(other.from, other.ticket);
  });
}

void Explorer::take_in(Place from, const NewNode& read, const Ticket& ticket) {
  const mad::NodeInfo& seen = read.node.info;
  if (read.result == mad::Result::kCancelled) return;
  if (from != Place{}) {
    const auto sighting = map_.sighting(from);
    if (!sighting || sighting->bytes != seen.bytes) return;
    if (rival_of(seen)) {
      ticket->disputed.insert(from);
      return;
    }
  }
  if (read.result != mad::Result::kOk || (from != Place{} && seen.local_port() == kManagementPort)) {
    map_.report(from, {read.result == mad::Result::kTimedOut ? Kind::kSilent : Kind::kNonsense});
    return;
  }
  const Node& node = map_.add(read.node, topology_.find(from));
  for (std::size_t number = 1; number < node.ports.size(); ++number) {
    const PortRef port{&node, port_num(number)};
    if (!map_.paths().leads_on(port) || port.far_end()) continue;
    const bool running = port.port().info.state() > mad::PortState::kInit;
    if (running && !std::exchange(ticket->merging, true)) ++merges_;
    if (!port.port().known) {
      map_.report(port.place(), {Kind::kUnreadable});
    } else if (port.port().info.link_up()) {
      look_through(port.place(), ticket);
    }
  }
}

void Explorer::drop(PortRef port, const Ticket& ticket) {
  if (!port.far_end()) return;
  const Map::Loss loss = map_.unlink(port);
  prober_.follow_routes();
  for (const Place end : loss.loose_ends) visit(end, ticket);
  for (const Guid guid : loss.rerouted) {
    if (map_.findings().contains({guid, kManagementPort})) visit(guid, {}, ticket);
  }
}

}  // namespace weft::discovery
