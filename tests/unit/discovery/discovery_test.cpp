#include "discovery/rig.h"
#include "support/scene.h"

using namespace weft;
using namespace weft::test;
using namespace std::chrono_literals;
namespace attribute = mad::attribute;

TEST_CASE_FIXTURE(DiscoveryRig, "a walk finds every node and cable, and writes nothing") {
  start(build_fat_tree3(fabric, 3, 2, 2));
  walk();
  CHECK(difference() == "");
  CHECK(reasons().empty());
  CHECK(fabric.network.count({.method = mad::Method::kSet}) == 0);
  CHECK(fabric.network.complaints() == "");
}

TEST_CASE_FIXTURE(DiscoveryRig, "a walk keeps many SMPs in flight") {
  start(build_fat_tree(fabric, 16, 8, 8));
  walk();
  std::map<Time, unsigned> at_once;
  unsigned most = 0;
  for (const Arrival& smp : fabric.network.log) most = std::max(most, ++at_once[smp.at]);
  CHECK(most == config.mad.max_outstanding_smps);
}

TEST_CASE_FIXTURE(DiscoveryRig, "no SMP asks a port of a CA or a router by which it was not reached") {
  DevicePort& own = build_fat_tree(fabric, 2, 2, 1, {.hosts = {}, .spare_ports = 4});
  Device& both = fabric.add_host("both cabled", 2);
  Device& second = fabric.add_host("only the second cabled", 2);
  Device& router = fabric.add_router("router", 2);
  Device& elsewhere = fabric.add_switch("another subnet", 4);
  fabric.plug(both, fabric["leaf0"]);
  fabric.plug(both, fabric["leaf1"]);
  fabric.plug(second.port(2), *fabric["leaf1"].free_port());
  fabric.plug(router, fabric["leaf0"]);
  fabric.plug(router, elsewhere);
  start(own);
  walk();

  std::map<std::string, unsigned> asked;
  for (const Arrival& smp : fabric.network.log) {
    if (smp.device().is_switch() || smp.header.attribute != attribute::kPortInfo) continue;
    CHECK((smp.header.modifier & 0xff) == smp.entry->number);
    ++asked[smp.entry->label()];
  }
  CHECK(asked == std::map<std::string, unsigned>{{"both cabled[1]", 1},
                                                 {"both cabled[2]", 1},
                                                 {"host0[1]", 1},
                                                 {"host1[1]", 1},
                                                 {"only the second cabled[2]", 1},
                                                 {"router[1]", 1}});
  CHECK(fabric.network.count({.device = &elsewhere}) == 0);
  CHECK(difference() == "");
}

TEST_CASE("a probe of a switch costs the same on any size of fabric") {
  const auto cost = [](unsigned leaves) {
    DiscoveryRig rig;
    DevicePort& home = build_fat_tree(rig.fabric, leaves, 3, 3);
    bring_up(home);
    rig.start(home);
    rig.walk();
    Device& leaf = rig.fabric["leaf2"];
    rig.fabric.unplug(leaf.port(6));
    rig.fabric.network.log.clear();
    rig.probe(leaf);
    CHECK(rig.difference() == "");
    CHECK(rig.snapshots == 1);
    return rig.fabric.network.log.size();
  };
  CHECK(cost(30) == cost(3));
}

TEST_CASE_FIXTURE(DiscoveryRig, "what hangs on a lost cable goes with it, and comes back with it") {
  start(build_line(fabric, 4, 2));
  walk();
  DevicePort& near = fabric["switch1"].port(4);
  DevicePort& far = *near.peer;
  REQUIRE(far.device->name == "switch2");
  fabric.unplug(near);
  probe(*near.device);
  CHECK(seen.nodes().size() == 6);
  fabric.plug(near, far);
  probe(*near.device);
  CHECK(seen.nodes().size() == 12);
  CHECK(difference() == "");
}

TEST_CASE("a cable that is moved at any moment of a walk is no duplicate") {
  for (unsigned moment = 1; moment < 130; moment += 3) {
    CAPTURE(moment);
    DiscoveryRig rig;
    rig.start(build_line(rig.fabric, 4, 2));
    unsigned arrivals = 0;
    DevicePort& host = rig.fabric["host1"].port(1);
    Timer move(rig.scheduler, [&] {
      rig.fabric.unplug(host);
      rig.fabric.plug(host, *rig.fabric["switch3"].free_port());
    });
    rig.fabric.network.filter = [&](const Arrival&, Fate&) {
      if (++arrivals == moment) move.start(0s);
    };
    rig.walk();
    for (const bus::Reason& reason : rig.reasons()) CHECK(reason.code != "duplicate_guid");
    rig.walk();
    rig.walk();
    CHECK(rig.difference() == "");
  }
}

TEST_CASE_FIXTURE(DiscoveryRig, "a true duplicate is reported with both places and kept out") {
  DevicePort& own = build_line(fabric, 3, 2);
  Device* original = nullptr;
  Device* twin = nullptr;
  SUBCASE("of a host") {
    original = &fabric["host1"];
    twin = &fabric.add_host("twin", 1, {.guid = original->guid});
  }
  SUBCASE("of a switch") {
    original = &fabric["switch1"];
    twin = &fabric.add_switch("twin", original->port_count(), {.guid = original->guid});
  }
  const DevicePort& second_place = fabric.plug(fabric["switch2"], *twin);
  start(own);
  walk();

  CHECK(seen.nodes().size() == 9);
  CHECK(seen.find(original->guid)->name == original->name);
  const auto found = reasons();
  REQUIRE(found.size() == 1);
  CHECK(found[0].code == "duplicate_guid");
  REQUIRE(found[0].places.size() == 2);
  CHECK(found[0].places[0].node == fabric["switch0"].guid);
  CHECK(found[0].places[1] == second_place.place());

  fabric.unplug(*second_place.peer);
  CHECK(scheduler.run_until([&] { return status->condition.reasons.empty(); }));
}

TEST_CASE_FIXTURE(DiscoveryRig, "a silent node is reported, and found once it answers") {
  DevicePort& own = build_fat_tree(fabric, 3, 2, 2);
  Device& mute = fabric["host3"];
  mute.muted = true;
  start(own);
  walk();
  CHECK(seen.nodes().size() == 10);
  const auto found = reasons();
  REQUIRE(found.size() == 1);
  CHECK(found[0].code == "node_not_answering");
  CHECK(found[0].places == std::vector{mute.port(1).peer->place()});

  mute.muted = false;
  CHECK(scheduler.run_until([&] { return difference().empty(); }));
  CHECK(reasons().empty());
}

TEST_CASE_FIXTURE(DiscoveryRig, "what lies more than 63 hops away is named, and the rest is found") {
  DevicePort& own = build_line(fabric, 70, 1);
  start(own);
  walk();
  CHECK(seen.switch_count() == 63);
  const auto found = reasons();
  REQUIRE(!found.empty());
  for (const bus::Reason& reason : found) {
    CHECK(reason.code == "too_deep");
    CHECK(reason.places.at(0).node == fabric["switch62"].guid);
  }
}

TEST_CASE_FIXTURE(DiscoveryRig, "a node whose NodeInfo is nonsense is kept out") {
  DevicePort& own = build_line(fabric, 2, 2);
  fabric.network.filter = [&](const Arrival& smp, Fate& fate) {
    if (smp.device().name != "host2" || smp.header.attribute != attribute::kNodeInfo) return;
    fate.garble = [](std::vector<std::uint8_t>& mad) { mad[mad::kDataOffset + 2] = 77; };
  };
  start(own);
  walk();
  CHECK(seen.nodes().size() == 5);
  CHECK(reasons().at(0).code == "invalid_node_info");
}

TEST_CASE_FIXTURE(DiscoveryRig, "a sweep finds a change that nobody asked about") {
  config.discovery.sweep_interval = 10s;
  start(build_torus(fabric, 3, 3, 1));
  walk();
  fabric.unplug(fabric["switch4"].port(3));
  fabric["host5"].name = "renamed";
  REQUIRE(difference() != "");
  CHECK(scheduler.run_until([&] { return difference().empty(); }, 11s));
}

TEST_CASE_FIXTURE(DiscoveryRig,
                  "a request for a walk that is repeated after its answer causes no second walk") {
  start(build_line(fabric, 2, 1));
  const Time asked_at = scheduler.now();
  probe({.not_before = asked_at});
  fabric.network.log.clear();
  probe({.not_before = asked_at});
  CHECK(fabric.network.log.empty());
}

TEST_CASE("lost and late MADs change nothing in what a walk finds") {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    DiscoveryRig rig;
    Dice dice(seed);
    rig.fabric.network.noise = {.loss = 0.02, .delay = 0.3};
    rig.start(build_random(rig.fabric, dice, 10, 8, 2));
    rig.walk();
    CHECK(rig.scheduler.run_until([&] { return rig.difference().empty(); }));
  }
}

TEST_CASE_FIXTURE(DiscoveryRig, "a bad message on the bus is counted and dropped") {
  start(build_line(fabric, 1, 2));
  client->bus.publish(bus::topic::kProbe, "\xff\xff\xff");
  walk();
  CHECK(reasons().empty());
  CHECK(status->counts.at("bad_bus_messages") == 1);
}
