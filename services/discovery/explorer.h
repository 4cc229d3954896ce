#pragma once

#include <unordered_map>

#include "discovery/errand.h"
#include "discovery/node_reader.h"
#include "discovery/tracer.h"

namespace weft::discovery {

/// Brings the map up to date with parts of the fabric. Any number of errands may overlap.
///
/// A directed route may lead elsewhere by now, so a node is asked who it is before it is read. A cable
/// between two known switches counts once each has seen the other. What contradicts the map is looked at
/// again from both places: a moved cable is then gone from the old one, and a duplicate GUID is not.
class Explorer {
 public:
  Explorer(Scheduler& scheduler, mad::Engine& engine, Map& map)
      : scheduler_(scheduler),
        map_(map),
        topology_(map.topology()),
        prober_(engine, map),
        tracer_(scheduler, engine, prober_, map,
                [this](fabric::PortRef port, const Ticket& ticket) { drop(port, ticket); }),
        errands_(scheduler) {}

  // Each calls `on_done` in a later turn, once all that it led to has been read or given up.

  /// Reads everything.
  void walk(Task on_done);
  /// Reads these ports of a node and what is cabled to them; without ports, all of it.
  void probe(Guid node, const std::vector<PortNum>& ports, Task on_done);
  /// Reads every switch's SwitchInfo, which tells whether any of its ports has changed.
  void sweep(Task on_done);
  /// Reads the home port, whose cable no trap can report on, and probes it unless it is Active.
  void check_home(Task on_done);
  void retry_findings(Task on_done);

  /// The map has only a part of some running fabric, whose subnet manager may be in the rest.
  [[nodiscard]] bool merging() const { return merges_ > 0; }

 private:
  using Ports = std::vector<PortNum>;
  struct Arrival {
    fabric::Place from;
    Ticket ticket;
  };

  Ticket open(Depth depth, Task on_done, unsigned round = 0);
  void argue(const std::vector<fabric::Place>& disputed, Task on_done, unsigned round);
  void judge(fabric::Place place, Time since);
  [[nodiscard]] std::optional<Finding> rival_of(const mad::NodeInfo& seen) const;
  [[nodiscard]] fabric::Place way_to(fabric::PortRef port) const;

  void visit(Guid guid, const Ports& ports, const Ticket& ticket);
  void visit(fabric::Place place, const Ticket& ticket) { visit(place.node, {place.port}, ticket); }
  void read(const fabric::Node& node, const Ports& ports, const Ticket& ticket);
  void read_name(Guid guid, Target target, const Ticket& ticket);
  void doubt(const fabric::Node& node, const Ticket& ticket);
  void inspect(fabric::PortRef port, const Ticket& ticket);
  void look_through(fabric::Place place, const Ticket& ticket, bool second_look = false);
  void give_up_on(fabric::PortRef port, Finding::Kind why, const Ticket& ticket);
  void meet(fabric::Place place, const mad::NodeInfo& seen, const Ticket& ticket);
  void confirm(fabric::PortRef near, const Ticket& ticket);
  void introduce(fabric::Place place, const Ticket& ticket);
  void join_switches(fabric::PortRef near, fabric::PortRef far, const Ticket& ticket);
  void read_host_port(fabric::Place place, const mad::NodeInfo& seen, const Ticket& ticket);
  void admit(fabric::Place from, const mad::NodeInfo& seen, const Ticket& ticket);
  void take_in(fabric::Place from, const NewNode& read, const Ticket& ticket);
  void drop(fabric::PortRef port, const Ticket& ticket);

  Scheduler& scheduler_;
  Map& map_;
  const fabric::Topology& topology_;
  Prober prober_;
  Tracer tracer_;
  /// New nodes that are being read, with the other ports that have come upon them meanwhile.
  std::unordered_map<Guid, std::vector<Arrival>> admitting_;
  std::size_t merges_ = 0;
  Errands errands_;
};

}  // namespace weft::discovery
