#include <doctest/doctest.h>

#include <algorithm>
#include <utility>

#include "lib/fabric/names.h"
#include "lib/fabric/paths.h"
#include "lib/fabric/tables.h"
#include "lib/fabric/update.h"
#include "lib/mad/fields.h"
#include "support/dice.h"

namespace weft::fabric {
namespace {

using mad::NodeType;

const Node& add_node(Topology& topology, std::uint64_t guid, NodeType type, unsigned ports) {
  mad::NodeInfo info;
  mad::set_field(info.bytes, IB_NODE_TYPE_F, raw(type));
  mad::set_field(info.bytes, IB_NODE_NPORTS_F, ports);
  mad::set_field64(info.bytes, IB_NODE_GUID_F, guid);
  info.set_port(PortNum{1}, Guid{guid});
  const Node& node = topology.add(info, "node" + std::to_string(guid));
  for (unsigned number = node.is_switch() ? 0 : 1; number <= ports; ++number) {
    topology.set_port({&node, port_num(number)}, Guid{guid * 100 + number}, {}, {});
  }
  return node;
}

PortRef at(const Topology& topology, std::uint64_t guid, unsigned port) {
  return topology.find(Place{Guid{guid}, port_num(port)});
}

/// A small topology under random changes. Node 1 is home, and stays.
class Churn {
 public:
  explicit Churn(std::uint64_t seed) : dice_(seed) {
    add_node(topology, 1, seed % 2 == 0 ? NodeType::kCa : NodeType::kSwitch, 2);
    topology.set_home({Guid{1}, port_num(seed % 2 == 0 ? 1 : 0)});
  }

  void change_some() {
    for (unsigned count = dice_.between(1, 6); count > 0; --count) change();
  }

  Journal journal;
  Topology topology{&journal};

 private:
  static constexpr unsigned kNodes = 12;

  PortRef any_port() { return at(topology, dice_.between(1, kNodes), dice_.between(1, 4)); }

  void change() {
    const unsigned guid = dice_.between(2, kNodes);
    const unsigned kind = dice_.below(20);
    const Node* node = topology.find(Guid{guid});
    const PortRef port = any_port();
    if (node == nullptr) {
      add_node(topology, guid, dice_.chance(0.6) ? NodeType::kSwitch : NodeType::kCa, dice_.between(2, 4));
    } else if (kind == 0) {
      topology.remove(*node);
    } else if (kind == 1) {
      topology.set_name(*node, std::to_string(dice_.below(3)));
    } else if (port && kind < 4) {
      topology.unlink(port);
    } else if (port && kind < 8) {
      const PortRef end{port.node, port.node->is_switch() ? kManagementPort : port.number};
      mad::PortInfo info;
      info.set_lid(to_lid(dice_.below(8)), 0);
      topology.set_port(end, end.port().guid, info, Time(Duration(dice_.below(99))));
    } else if (const PortRef far = any_port(); port && far && far != port) {
      topology.link(port, far);
    }
  }

  test::Dice dice_;
};

std::set<std::string> contents(const Topology& topology) {
  std::set<std::string> lines{describe(topology, topology.home())};
  for (const auto& [guid, node] : topology.nodes()) {
    for_each_port(node, [&](PortRef port) {
      lines.insert(describe(topology, port.place()) + " LID " + std::to_string(raw(port.port().info.lid())) +
                   " at " + std::to_string(port.port().read_at.time_since_epoch().count()) + " to " +
                   describe(topology, port.node->far_end(port.number)));
    });
  }
  return lines;
}

using Cables = std::set<std::pair<Place, Place>>;

Cables cables_of(const Topology& topology) {
  Cables cables;
  for (const auto& entry : topology.nodes()) {
    for_each_port(entry.second, [&](PortRef port) {
      if (port.far_end()) cables.insert(std::minmax(port.place(), port.far_end().place()));
    });
  }
  return cables;
}

/// The nodes from which the fabric goes on, by a search of the test's own.
std::set<Guid> reachable(const Topology& topology) {
  std::set<Guid> found{topology.home().node};
  const auto passes = [&](Place end) {
    return topology.find(end.node)->is_switch() || end == topology.home();
  };
  for (std::size_t round = 0; round < topology.nodes().size(); ++round) {
    for (const auto& [a, b] : cables_of(topology)) {
      if (passes(a) && passes(b) && (found.contains(a.node) || found.contains(b.node))) {
        found.insert({a.node, b.node});
      }
    }
  }
  return found;
}

PortRef follow(const Topology& topology, const mad::DirectedPath& path) {
  PortRef entry = topology.find(topology.home());
  for (const PortNum out : path.ports()) {
    REQUIRE((entry.node->is_switch() || entry.node->place(out) == topology.home()));
    entry = PortRef{entry.node, out}.far_end();
    REQUIRE(entry.node != nullptr);
  }
  return entry;
}

TEST_CASE("a topology's counts and indexes follow every change") {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Churn churn(seed);
    const Topology& topology = churn.topology;
    for (int round = 0; round < 80; ++round) {
      churn.change_some();
      REQUIRE(topology.link_count() == cables_of(topology).size());
      std::set<Lid> lids;
      std::size_t switches = 0;
      for (const auto& entry : topology.nodes()) {
        switches += entry.second.is_switch() ? 1 : 0;
        for_each_port(entry.second, [&](PortRef port) {
          const bool listed = port.is_end_port() && topology.attached(port);
          REQUIRE((topology.find_port(port.port().guid) == (listed ? port : PortRef{})));
          REQUIRE((!port.far_end() || port.far_end().far_end() == port));
          if (listed) lids.insert(port.port().info.lid());
        });
      }
      REQUIRE(topology.switch_count() == switches);
      for (unsigned lid = 1; lid < 8; ++lid) {
        const PortRef holder = topology.find_lid(to_lid(lid));
        REQUIRE((holder ? holder.port().info.lid() == to_lid(lid) : !lids.contains(to_lid(lid))));
      }
    }
  }
}

TEST_CASE("a copy that follows deltas or snapshots stays equal, and is told each cable that changed") {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Churn churn(seed);
    Topology copy;
    Cables told;
    for (unsigned round = 0; round < 80; ++round) {
      churn.change_some();
      const TopologyUpdate delta = take_update(churn.topology, churn.journal);
      const auto changes = apply(copy, round % 5 == 4 ? snapshot_of(churn.topology) : delta);
      REQUIRE(changes.has_value());
      REQUIRE(contents(copy) == contents(churn.topology));
      for (const LinkSummary& link : changes->unlinked) {
        REQUIRE(told.erase(std::minmax(link.a.place(), link.b.place())) == 1);
      }
      for (const LinkSummary& link : changes->linked) {
        REQUIRE(told.insert(std::minmax(link.a.place(), link.b.place())).second);
      }
      REQUIRE(told == cables_of(copy));
    }
  }
}

TEST_CASE("a delta holds only what was touched") {
  Journal journal;
  Topology topology(&journal);
  for (unsigned guid = 1; guid <= 50; ++guid) add_node(topology, guid, NodeType::kSwitch, 8);
  take_update(topology, journal);
  topology.link(at(topology, 3, 1), at(topology, 4, 2));
  const TopologyUpdate delta = take_update(topology, journal);
  REQUIRE(delta.nodes.size() == 2);
  CHECK(delta.nodes[0].ports.size() == 1);
  CHECK(delta.nodes[1].ports.size() == 1);
  CHECK(journal.empty());
}

TEST_CASE("an update that does not fit is refused whole") {
  Topology topology;
  for (unsigned guid = 1; guid <= 2; ++guid) add_node(topology, guid, NodeType::kSwitch, 2);
  topology.link(at(topology, 1, 1), at(topology, 2, 1));
  const auto before = contents(topology);
  TopologyUpdate update = snapshot_of(topology);
  NodeUpdate& node = update.nodes[0];
  node.name = "renamed";
  SUBCASE("a port beyond the last") { node.ports[2].number = PortNum{3}; }
  SUBCASE("a cable to nowhere") { node.ports[2].peer = {Guid{9}, PortNum{1}}; }
  SUBCASE("a cable with one end") { node.ports[1].peer = {}; }
  SUBCASE("a cable whose far port is left out") { node.ports.erase(node.ports.begin() + 1); }
  SUBCASE("a cable to itself") { node.ports[2].peer = {node.info.node_guid(), PortNum{2}}; }
  SUBCASE("a port twice") { node.ports.push_back({.number = PortNum{1}}); }
  SUBCASE("a node twice") { update.nodes.push_back(update.nodes[1]); }
  SUBCASE("a node without a type") { node.info.bytes[2] = 0; }
  SUBCASE("a home that is not there") { update.home = {Guid{9}, PortNum{1}}; }
  CHECK_FALSE(apply(topology, update).has_value());
  CHECK(contents(topology) == before);
}

TEST_CASE("directed routes lead to all that can be reached, are shortest, and change only when they must") {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Churn churn(seed);
    const Topology& topology = churn.topology;
    Paths paths(topology);
    std::map<Guid, std::vector<Place>> routes;
    for (int round = 0; round < 80; ++round) {
      churn.change_some();
      std::vector<Guid> touched(churn.journal.removed.begin(), churn.journal.removed.end());
      for (const auto& entry : std::exchange(churn.journal, {}).touched) touched.push_back(entry.first);
      const std::vector<Guid> orphans = paths.mend(touched);
      const std::set<Guid> reached = reachable(topology);
      const auto old_routes = std::exchange(routes, {});
      for (const auto& entry : topology.nodes()) {
        for_each_port(entry.second, [&](PortRef port) {
          const PortRef base = paths.leads_on(port) ? port : port.far_end();
          const auto path = paths.to(port);
          REQUIRE(path.has_value() == (base && paths.leads_on(base) && reached.contains(base.node->guid)));
          if (!path) return;
          const PortRef end = follow(topology, *path);
          REQUIRE((port.node->is_switch() ? end.node == port.node : end == port));
          if (port.node->is_switch()) routes[port.node->guid] = paths.exits(port);
        });
      }
      Paths fresh(topology);
      fresh.mend(std::array{topology.home().node});
      for (const auto& [guid, exits] : routes) {
        REQUIRE(exits.size() == fresh.exits(topology.find({guid, kManagementPort})).size());
        const bool kept = old_routes.contains(guid) && std::ranges::count(orphans, guid) == 0 &&
                          std::ranges::count(touched, guid) == 0;
        if (kept) REQUIRE((exits == old_routes.at(guid) || exits.size() < old_routes.at(guid).size()));
      }
    }
  }
}

TEST_CASE("nothing beyond 63 hops has a route, until a shorter way appears") {
  Topology topology;
  std::vector<Guid> all;
  for (unsigned guid = 1; guid <= 70; ++guid) {
    all.push_back(add_node(topology, guid, NodeType::kSwitch, 4).guid);
    if (guid > 1) topology.link(at(topology, guid - 1, 2), at(topology, guid, 1));
  }
  all.push_back(add_node(topology, 100, NodeType::kCa, 1).guid);
  topology.link(at(topology, 100, 1), at(topology, 64, 4));
  topology.set_home({Guid{1}, kManagementPort});
  Paths paths(topology);
  paths.mend(all);
  CHECK(paths.to(at(topology, 64, 0)).value().hops() == 63);
  CHECK_FALSE(paths.to(at(topology, 65, 0)).has_value());
  CHECK_FALSE(paths.to(at(topology, 100, 1)).has_value());

  topology.link(at(topology, 1, 3), at(topology, 30, 3));
  paths.mend(std::array{Guid{1}, Guid{30}});
  CHECK(paths.to(at(topology, 70, 0)).has_value());
  CHECK(paths.to(at(topology, 100, 1)).has_value());
}

TEST_CASE("tables are forgotten before blocks are set, and unknown blocks stay unknown") {
  const LftBlock block{1, 2, 3};
  Tables tables;
  fabric::apply(tables, TablesUpdate{.tables = {{Guid{1}, {0, 5}, {block, block}}, {Guid{2}, {0}, {block}}}});
  fabric::apply(tables, TablesUpdate{.forgotten = {Guid{1}}, .tables = {{Guid{1}, {3}, {block}}}});
  CHECK(snapshot_of(Guid{1}, tables.at(Guid{1})).numbers == std::vector<std::uint16_t>{3});
  CHECK(tables.at(Guid{1}).port(Lid{3 * 64 + 2}) == 3);
  CHECK(tables.at(Guid{1}).port(Lid{2}) == kNoRoute);
  CHECK(tables.at(Guid{2}).port(Lid{2}) == 3);
  fabric::apply(tables, TablesUpdate{.complete = true});
  CHECK(tables.empty());
}

}  // namespace
}  // namespace weft::fabric
