#include "sm/rig.h"
#include "support/scene.h"

using namespace weft;
using namespace weft::test;
using namespace std::chrono_literals;
using bus::Role;
using mad::SmState;

namespace {

mad::SmInfo manager(const DevicePort& port, unsigned priority, SmState state) {
  return {.guid = port.guid, .key = 1, .priority = priority, .state = state};
}

}  // namespace

TEST_CASE_FIXTURE(SmRig, "it stands by for any master, writes nothing, and takes over when that one ends") {
  config.sm.priority = 10;
  DevicePort& home = build_fat_tree(fabric, 2, 2, 2);
  DevicePort& other = fabric["host3"].port(1);
  fabric.set_other_sm(other, manager(other, 1, SmState::kMaster));
  start(home);
  REQUIRE(eventually([&] { return pod->has_role(Role::kStandby); }));
  scheduler.run_for(5min);
  const bus::SmStatus& status = *pod->condition().sm;
  CHECK(status.role == Role::kStandby);
  CHECK(status.master->port_guid == other.guid);
  CHECK(status.why.find("host3") != std::string::npos);
  CHECK(sets() == 0);

  SUBCASE("its process ends") { fabric.set_other_sm(other, std::nullopt); }
  SUBCASE("its host dies") { fabric.power_off(*other.device); }
  settle();
  CHECK(events("sm.role").size() == 3);
}

TEST_CASE_FIXTURE(SmRig, "a standby whose route to the master breaks finds another, and does not take over") {
  DevicePort& home = build_fat_tree(fabric, 2, 2, 2);
  DevicePort& other = fabric["host3"].port(1);
  fabric.set_other_sm(other, manager(other, 1, SmState::kMaster));
  start(home);
  REQUIRE(eventually([&] { return pod->has_role(Role::kStandby); }));
  fabric.power_off(fabric["spine0"]);
  REQUIRE(eventually([&] { return pod->has_role(Role::kDiscovering); }));
  CHECK(eventually([&] { return pod->has_role(Role::kStandby); }));
  CHECK(sets() == 0);
}

TEST_CASE_FIXTURE(SmRig, "it waits for a better manager to become master, but not for ever") {
  DevicePort& home = build_line(fabric, 1, 2);
  DevicePort& other = fabric["host1"].port(1);
  fabric.set_other_sm(other, manager(other, 5, SmState::kDiscovering));
  start(home);
  scheduler.run_for(1min);
  CHECK(pod->has_role(Role::kStandby));
  CHECK(sets() == 0);
  settle();
}

TEST_CASE_FIXTURE(SmRig, "a master that meets another") {
  config.sm.priority = 5;
  bring_up(build_fat_tree(fabric, 2, 2, 2));
  DevicePort& other = fabric["host3"].port(1);

  SUBCASE("hands over and stands by if that one ranks higher") {
    fabric.set_other_sm(other, manager(other, 6, SmState::kMaster));
    REQUIRE(eventually([&] { return pod->has_role(Role::kStandby); }));
    fabric.power_off(fabric["spine1"]);
    scheduler.run_for(1min);
    CHECK(sets(mad::attribute::kSmInfo) == 1);
    CHECK(sets() == 1);
  }
  SUBCASE("waits for one that ranks lower to give way, and then mends what it wrote") {
    fabric.set_other_sm(other, manager(other, 4, SmState::kMaster));
    REQUIRE(eventually([&] { return pod->reason("two_masters") != nullptr; }));
    CHECK(pod->has_role(Role::kMaster));
    fabric["leaf1"].set_route(Lid{2}, fabric::kNoRoute);
    fabric["host2"].port(1).sm_lid = other.lid;
    fabric.set_other_sm(other, manager(other, 4, SmState::kStandby));
    settle();
    CHECK(pod->condition().reasons.empty());
  }
}

TEST_CASE_FIXTURE(SmRig,
                  "nothing is written to a running fabric that joins until its master has been heard") {
  DevicePort& home = build_line(fabric, 6, 2);
  DevicePort& near = fabric["switch1"].port(4);
  DevicePort& far = *near.peer;
  DevicePort& other = fabric["host11"].port(1);
  fabric.unplug(near);
  test::bring_up(other);
  fabric.set_other_sm(other, manager(other, 9, SmState::kMaster));
  bring_up(home);

  fabric.network.filter = [](const Arrival&, Fate& fate) { fate.reply_delay = 100ms; };
  fabric.plug(near, far);
  REQUIRE(eventually([&] { return pod->has_role(Role::kStandby); }));
  for (const char* name : {"switch2", "host4", "switch3"}) {
    CHECK(fabric.network.count({.device = &fabric[name], .method = mad::Method::kSet}) == 0);
  }
}

TEST_CASE("of two pods that start together, exactly one writes") {
  for (const Duration lag : {0us, 300us, 900us, 3000us}) {
    CAPTURE(lag.count());
    SmRig rig;
    rig.start(build_fat_tree(rig.fabric, 3, 2, 2));
    rig.scheduler.run_for(lag);
    rig.config.sm.priority = 3;
    Pod second(rig, rig.fabric["host5"].port(1));
    REQUIRE(rig.eventually([&] {
      const bool first_leads = rig.pod->serving() && second.has_role(Role::kStandby);
      const bool second_leads = second.serving() && rig.pod->has_role(Role::kStandby);
      return (first_leads || second_leads) &&
             find_fault(rig.fabric, first_leads ? rig.pod->home : second.home).empty();
    }));
  }
}

TEST_CASE_FIXTURE(SmRig, "SMInfo is answered with the key, and nobody can disable the master") {
  config.sm.priority = 7;
  bring_up(build_line(fabric, 1, 2));
  const auto sm_info = [&](mad::Method method, std::uint32_t modifier, std::uint64_t key) {
    mad::Mad request{};
    mad::encode_header({.mgmt_class = mad::Class::kLidRouted,
                        .method = method,
                        .tid = 1,
                        .attribute = mad::attribute::kSmInfo,
                        .modifier = modifier},
                       request);
    std::ranges::copy(mad::SmInfo{.key = key}.encode(), request.begin() + mad::kDataOffset);
    const auto reply = ask(*this, fabric["host1"].port(1), {.lid = pod->home.lid}, request);
    REQUIRE(reply);
    return std::pair(mad::decode_header(*reply).status, mad::SmInfo::decode(mad::smp_data(*reply)));
  };
  const mad::SmInfo info = sm_info(mad::Method::kGet, 0, 0).second;
  CHECK(info.guid == pod->home.guid);
  CHECK(info.priority == 7);
  CHECK(info.state == SmState::kMaster);
  CHECK(info.key == 1);
  constexpr std::uint32_t kDisable = 3;
  CHECK(sm_info(mad::Method::kSet, kDisable, 0).first == mad::status::kInvalidValue);
  CHECK(sm_info(mad::Method::kGet, 0, 0).second.state == SmState::kMaster);
}

TEST_CASE_FIXTURE(SmRig, "a manager without a cable says so, and brings the fabric up once it has one") {
  DevicePort& home = build_fat_tree(fabric, 2, 2, 2);
  DevicePort& leaf_port = *home.peer;
  fabric.unplug(home);
  start(home);
  REQUIRE(eventually([&] { return pod->reason("sm_port_down") != nullptr; }));
  CHECK(pod->has_role(Role::kDiscovering));
  fabric.plug(home, leaf_port);
  settle();
}

TEST_CASE_FIXTURE(SmRig, "the loss of the manager's own cable moves no route, not even a repaired one") {
  config.discovery.sweep_interval = 10s;
  bring_up(build_fat_tree(fabric, 3, 2, 2));
  fabric.unplug(fabric["leaf1"].port(3));
  fabric.power_off(fabric["host4"]);
  settle();
  fabric.network.log.clear();
  DevicePort& leaf_port = *pod->home.peer;
  fabric.unplug(pod->home);
  REQUIRE(eventually([&] { return pod->reason("sm_port_down") != nullptr; }));
  fabric.plug(pod->home, leaf_port);
  settle();
  CHECK(sets(mad::attribute::kLinearForwardingTable) == 0);
}
