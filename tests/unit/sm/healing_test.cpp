#include "lib/bus/requester.h"
#include "sm/rig.h"

using namespace weft;
using namespace weft::test;
using namespace std::chrono_literals;

namespace {

constexpr std::uint16_t kBlock = mad::attribute::kLinearForwardingTable;

/// The first port of `device` that leads to a switch.
DevicePort& uplink(Device& device) {
  return *std::ranges::find_if(device.ports, [](const DevicePort& port) {
    return port.peer != nullptr && port.peer->device->is_switch();
  });
}

}  // namespace

TEST_CASE("the loss and the return of each cable is healed, without a sweep or a loop on the way") {
  SmRig rig;
  rig.config.sm.flap_hold = 0s;
  rig.bring_up(build_fat_tree3(rig.fabric, 2, 2, 2));
  for (Device& device : rig.fabric.devices()) {
    for (DevicePort& port : device.ports) {
      DevicePort* far = port.peer;
      if (far == nullptr || !device.is_switch() || !far->device->is_switch() || far->place() < port.place()) {
        continue;
      }
      CAPTURE(port.label());
      rig.fabric.unplug(port);
      rig.settle();
      rig.fabric.plug(port, *far);
      rig.settle();
    }
  }
  CHECK(rig.pod->status.counts.at("mad_timeouts") == 0);
}

TEST_CASE_FIXTURE(SmRig, "a host that reboots keeps its LID, and costs no table write") {
  bring_up(build_fat_tree(fabric, 4, 2, 3));
  const auto before = lids();
  fabric.reboot(fabric["host7"], 30s);
  scheduler.run_for(31s);
  settle();
  CHECK(lids() == before);
  CHECK(sets(kBlock) == 0);
}

TEST_CASE_FIXTURE(SmRig, "a switch that reboots gets its LID and its table back") {
  bring_up(build_fat_tree(fabric, 4, 2, 3));
  const auto before = lids();
  SUBCASE("slowly") { fabric.reboot(fabric["leaf2"], 100ms); }
  SUBCASE("too fast to be missed") { fabric.reboot(fabric["leaf2"], 1us); }
  scheduler.run_for(100ms);
  settle();
  CHECK(lids() == before);
}

TEST_CASE_FIXTURE(SmRig, "a sweep finds the change whose traps were lost") {
  config.discovery.sweep_interval = 10s;
  bring_up(build_fat_tree(fabric, 4, 2, 1));
  scheduler.run_for(25s);
  fabric.network.trap_tries = 0;
  fabric.unplug(uplink(fabric["leaf2"]));
  REQUIRE(find_fault(fabric, pod->home) != "");
  CHECK(scheduler.run_until([&] { return find_fault(fabric, pod->home).empty(); }, 11s));
}

TEST_CASE_FIXTURE(SmRig, "a change while either service is away is healed when it is back") {
  bring_up(build_fat_tree(fabric, 4, 2, 1));
  pod->discovery.kill();
  fabric.unplug(uplink(fabric["leaf2"]));
  scheduler.run_for(10s);
  pod->discovery.restart();
  settle();
  pod->sm.kill();
  fabric.unplug(uplink(fabric["leaf3"]));
  scheduler.run_for(10s);
  pod->sm.restart();
  settle();
}

TEST_CASE_FIXTURE(SmRig, "halves that merge get their clashing LIDs resolved") {
  DevicePort& home = build_line(fabric, 4, 2);
  DevicePort& near = fabric["switch1"].port(4);
  DevicePort& far = *near.peer;
  fabric.unplug(near);
  {
    Pod other(*this, fabric["host7"].port(1));
    REQUIRE(eventually([&] { return other.serving(); }));
  }
  bring_up(home);
  const auto before = lids();
  REQUIRE(before.at("host0[1]") == before.at("host4[1]"));
  fabric.plug(near, far);
  settle();
  CHECK(lids().at("host0[1]") == before.at("host0[1]"));
}

TEST_CASE_FIXTURE(SmRig, "a flapping cable is kept out of the routes for a growing time") {
  bring_up(build_fat_tree(fabric, 4, 2, 2));
  DevicePort& cable = uplink(fabric["leaf2"]);
  const auto flap = [&] {
    fabric.bounce(cable);
    scheduler.run_for(100ms);
    settle();
  };
  const auto hold = [&] {
    const Time since = scheduler.now();
    CHECK(!routes_use(cable));
    CHECK(pod->reason("link_flapping") != nullptr);
    REQUIRE(eventually([&] { return routes_use(cable); }));
    return scheduler.now() - since;
  };
  flap();
  flap();
  CHECK(routes_use(cable));
  flap();
  const Duration first = hold();
  flap();
  CHECK(hold() > first * 3 / 2);
  CHECK(eventually([&] { return pod->condition().reasons.empty(); }));
}

TEST_CASE_FIXTURE(SmRig, "a flapping cable that is the only way stays in use") {
  bring_up(build_line(fabric, 2, 2));
  DevicePort& cable = uplink(fabric["switch0"]);
  for (int flaps = 0; flaps < 4; ++flaps) {
    fabric.bounce(cable);
    scheduler.run_for(100ms);
    settle();
  }
  CHECK(pod->reason("link_flapping") != nullptr);
  CHECK(routes_use(cable));
}

TEST_CASE_FIXTURE(SmRig, "a trap storm is repressed and coalesced, and delays no repair") {
  bring_up(build_fat_tree(fabric, 4, 2, 2));
  Device& noisy = fabric["leaf1"];
  std::size_t traps = 0;
  Timer storm(scheduler, [&] {
    ++traps;
    fabric.network.raise_trap(noisy.port(0), mad::trap::kLinkStateChange);
    storm.start(500us);
  });
  storm.start(0s);
  scheduler.run_for(2s);
  fabric.unplug(uplink(fabric["leaf3"]));
  CHECK(scheduler.run_until([&] { return find_fault(fabric, pod->home).empty(); }, 30ms));
  storm.stop();
  scheduler.run_for(10s);

  CHECK(fabric.network.count({.device = &noisy, .method = mad::Method::kTrapRepress}) == traps);
  CHECK(fabric.network.count({.device = &noisy, .attribute = mad::attribute::kNodeDescription}) < 60);
  CHECK(events("sm.trap").size() < 20);
}

TEST_CASE_FIXTURE(SmRig,
                  "a switch that takes no writes is retried with back-off, routed round and reported") {
  bring_up(build_fat_tree(fabric, 4, 3, 2));
  Device& broken = fabric["spine1"];
  Fate failure;
  SUBCASE("it refuses them") { failure.refuse = mad::status::kInvalidValue; }
  SUBCASE("it loses them") { failure.lose_request = true; }
  fabric.network.filter = [&](const Arrival& smp, Fate& fate) {
    if (&smp.device() == &broken && smp.is(mad::Method::kSet, kBlock)) fate = failure;
  };
  const DevicePort& host = fabric.plug(fabric.add_host("new"), fabric["leaf3"]);
  REQUIRE(eventually([&] { return pod->reason("table_write_failed") != nullptr; }));
  scheduler.run_for(1min);

  CHECK(host.state == mad::PortState::kActive);
  for (const char* leaf : {"leaf0", "leaf1", "leaf2"}) {
    CHECK(fabric[leaf].port(fabric[leaf].route(host.lid)).peer->device != &broken);
  }
  CHECK(fabric.network.count({.device = &broken, .method = mad::Method::kSet, .attribute = kBlock}) < 60);
  fabric.network.filter = nullptr;
  settle();
  CHECK(eventually([&] { return pod->condition().reasons.empty(); }));
}

TEST_CASE_FIXTURE(SmRig, "the status tells what a rebalance would write, and a rebalance writes that") {
  config.routing.auto_rebalance = false;
  bring_up(build_fat_tree(fabric, 4, 3, 3));
  CHECK(pod->condition().sm->routing->blocks_to_rebalance == 0);
  fabric.unplug(uplink(fabric["leaf1"]));
  fabric.power_off(fabric["host8"]);
  settle();
  const auto due = [&] { return pod->condition().sm->routing->blocks_to_rebalance; };
  REQUIRE(eventually([&] { return due() > 0; }));
  const std::uint64_t promised = *due();

  fabric.network.log.clear();
  bus::Requester requester(pod->client.bus, 1s);
  requester.ask(pod->home.guid, bus::topic::kRebalance, "", [](const std::optional<std::string>& answer) {
    CHECK(bus::decode<bus::RebalanceAnswer>(answer.value())->accepted);
  });
  REQUIRE(eventually([&] { return due() == 0; }));
  settle();
  std::set<std::pair<const Device*, std::uint32_t>> written;
  for (const Arrival& smp : fabric.network.log) {
    if (smp.is(mad::Method::kSet, kBlock)) written.emplace(&smp.device(), smp.header.modifier);
  }
  CHECK(written.size() == promised);
}

TEST_CASE_FIXTURE(SmRig, "a fabric whose hosts come late is routed afresh, even if they never stop coming") {
  DevicePort& home = build_fat_tree(fabric, 8, 4, 8);
  const auto host = [&](unsigned number) -> Device& { return fabric["host" + std::to_string(number)]; };
  for (unsigned number = 1; number < 64; ++number) fabric.power_off(host(number));
  SUBCASE("by itself") {}
  SUBCASE("unless that is turned off") { config.routing.auto_rebalance = false; }
  bring_up(home);
  unsigned routed_afresh = 0;
  for (unsigned number = 1; number < 64; ++number) {
    fabric.power_on(host(number * 37 % 64));
    scheduler.run_for(1s);
    routed_afresh += pod->condition().sm->routing->blocks_to_rebalance == 0 ? 1 : 0;
  }
  CHECK((routed_afresh > 0) == config.routing.auto_rebalance);
  scheduler.run_for(5s);
  settle();
  CHECK((pod->condition().sm->routing->blocks_to_rebalance == 0) == config.routing.auto_rebalance);
}

TEST_CASE("whatever went and came back before, no loss of a cable or a spine waits for a time-out") {
  SmRig rig;
  rig.config.sm.flap_hold = 0s;
  rig.bring_up(build_fat_tree3(rig.fabric, 3, 3, 1));
  const auto heals_at_once = [&] {
    const auto sound = [&] { return find_fault(rig.fabric, rig.pod->home).empty(); };
    return rig.scheduler.run_until(sound, rig.config.mad.timeout * 3 / 4);
  };
  for (unsigned number = 0; number < 9; ++number) {
    for (unsigned port = 2; port <= 4; ++port) {
      DevicePort& near = rig.fabric["leaf" + std::to_string(number)].port(port);
      DevicePort& far = *near.peer;
      CAPTURE(near.label());
      rig.fabric.unplug(near);
      CHECK(heals_at_once());
      rig.fabric.plug(near, far);
      rig.settle();
    }
    Device& spine = rig.fabric["spine" + std::to_string(number)];
    CAPTURE(spine.name);
    rig.fabric.power_off(spine);
    CHECK(heals_at_once());
    rig.fabric.power_on(spine);
    rig.settle();
  }
}

TEST_CASE_FIXTURE(SmRig, "a break is found at once when only switches behind it can report it") {
  bring_up(build_fat_tree3(fabric, 8, 6, 1));
  fabric.network.after_write = nullptr;
  Device& spine = fabric["spine6"];
  Device& leaf = fabric["leaf7"];
  leaf.set_route(pod->home.lid, 7);
  REQUIRE(leaf.port(7).peer->device != &spine);
  fabric.network.filter = [&](const Arrival& mad, Fate& fate) {
    fate.lose_request = mad.header.method == mad::Method::kTrap && mad.from->device != &leaf;
  };
  fabric.power_off(spine);
  scheduler.run_for(config.mad.timeout * 3 / 4);
  CHECK(find_fault(fabric, pod->home) == "");
  CHECK(fabric.network.count({.attribute = mad::attribute::kNodeInfo}) < 400);
}

TEST_CASE_FIXTURE(SmRig, "the cables behind a flapping one are not blamed with it") {
  bring_up(build_line(fabric, 4, 2));
  DevicePort& near = uplink(fabric["switch0"]);
  DevicePort& far = *near.peer;
  for (int flaps = 0; flaps < 3; ++flaps) {
    fabric.unplug(near);
    scheduler.run_for(100ms);
    fabric.plug(near, far);
    settle();
  }
  scheduler.run_for(1s);
  REQUIRE(pod->condition().reasons.size() == 1);
  CHECK(pod->reason("link_flapping")->places == std::vector{near.place(), far.place()});
}
