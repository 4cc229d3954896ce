#include <doctest/doctest.h>

#include "lib/mad/fields.h"
#include "lib/runtime/start_error.h"
#include "support/checker.h"
#include "support/scene.h"
#include "support/shapes.h"
#include "support/world.h"

namespace weft::test {
namespace {

using namespace std::chrono_literals;
using mad::Method;
using mad::PortState;
namespace attribute = mad::attribute;

struct Answer {
  std::uint16_t status;
  mad::SmpData data;
};

/// host0 - switch0 - switch1 - host1, each host on port 1 and the switches joined by their ports 2.
struct Line : World {
  DevicePort& home = build_line(fabric, 2, 1);
  Device& near = fabric["switch0"];
  Device& far = fabric["switch1"];
  DevicePort& host = fabric["host1"].port(1);

  std::optional<Answer> smp(std::initializer_list<unsigned> ports, Method method, std::uint16_t attribute,
                            unsigned modifier = 0, const mad::SmpData& data = {}) {
    mad::DirectedPath path;
    for (const unsigned port : ports) path.push_back(port_num(port));
    mad::Mad request = make(mad::Class::kDirected, method, attribute, modifier, data);
    mad::encode_path(path, request);
    return send({}, request);
  }

  std::optional<Answer> send(const mad::Address& to, const mad::Mad& request) {
    const auto answer = ask(*this, home, to, request);
    if (!answer) return std::nullopt;
    return Answer{mad::decode_header(*answer).status, mad::smp_data(*answer)};
  }

  static mad::Mad make(mad::Class mgmt_class, Method method, std::uint16_t attribute, unsigned modifier = 0,
                       const mad::SmpData& data = {}) {
    mad::Mad request{};
    mad::encode_header(
        {.mgmt_class = mgmt_class, .method = method, .attribute = attribute, .modifier = modifier}, request);
    std::ranges::copy(data, request.begin() + mad::kDataOffset);
    return request;
  }

  std::uint16_t set_state(std::initializer_list<unsigned> path, const DevicePort& port, PortState state) {
    mad::PortInfo request = port_info(port).as_request();
    request.set_state(state);
    return smp(path, Method::kSet, attribute::kPortInfo, port.number, request.bytes).value().status;
  }
};

TEST_CASE_FIXTURE(Line, "a directed route reaches a node, but leads through no host and no dead link") {
  const mad::NodeInfo info{smp({1, 2, 1}, Method::kGet, attribute::kNodeInfo).value().data};
  CHECK(info.port_guid() == host.guid);
  CHECK(fabric.network.complaints() == "");
  CHECK_FALSE(smp({1, 3}, Method::kGet, attribute::kNodeInfo));
  CHECK_FALSE(smp({1, 2, 1, 1}, Method::kGet, attribute::kNodeInfo));
  CHECK_FALSE(smp({2}, Method::kGet, attribute::kNodeInfo));
  REQUIRE(fabric.network.violations.size() == 2);
  CHECK(fabric.network.violations[0].kind == Violation::Kind::kThroughHost);
  CHECK(fabric.network.violations[1].kind == Violation::Kind::kBadSend);
}

TEST_CASE_FIXTURE(Line, "a port takes only legal state changes") {
  constexpr auto kRefused = mad::status::kInvalidValue;
  CHECK(smp({1}, Method::kSet, attribute::kPortInfo, 2, port_info(near.port(2)).bytes)->status == kRefused);
  CHECK(set_state({1}, near.port(0), PortState::kArmed) == kRefused);
  CHECK(set_state({1}, near.port(2), PortState::kActive) == kRefused);
  CHECK(set_state({1}, near.port(2), PortState::kArmed) == 0);
  CHECK(set_state({1}, near.port(2), PortState::kArmed) == kRefused);
  CHECK(set_state({1}, near.port(2), PortState::kActive) == kRefused);
  CHECK(set_state({1, 2}, far.port(2), PortState::kArmed) == 0);
  CHECK(set_state({1}, near.port(2), PortState::kActive) == 0);
  CHECK(near.port(2).state == PortState::kActive);
  CHECK(fabric.network.violations.size() == 5);
}

TEST_CASE_FIXTURE(Line, "changing the MTU of a running host bounces its link") {
  bring_up(home);
  mad::PortInfo request = port_info(host).as_request();
  request.set_neighbor_mtu(3);
  CHECK_FALSE(smp({1, 2, 1}, Method::kSet, attribute::kPortInfo, 1, request.bytes));
  CHECK(host.state == PortState::kInit);
  CHECK(host.peer->state == PortState::kInit);
}

TEST_CASE_FIXTURE(Line, "a trap follows the tables, and repeats until it is repressed") {
  bring_up(home);
  const auto sm = fabric.network.open(home, mad::Role::kSubnetManager);
  CHECK_THROWS_AS((void)fabric.network.open(home, mad::Role::kSubnetManager), StartError);
  std::vector<mad::Notice> notices;
  sm->set_receiver([&](const mad::Incoming& trap) {
    notices.push_back(mad::Notice::decode(mad::smp_data(trap.bytes)));
    if (notices.back().issuer == home.lid || notices.size() == 3) {
      sm->send(trap.from, mad::smp_answer(trap.bytes, Method::kTrapRepress, 0, mad::smp_data(trap.bytes)),
               {});
    }
  });
  fabric.unplug(host);
  scheduler.run_for(10s);
  REQUIRE(notices.size() == 3);
  CHECK(notices[0].number == mad::trap::kLocalChange);
  CHECK(notices[2].number == mad::trap::kLinkStateChange);
  CHECK(notices[2].issuer == far.port(0).lid);

  far.set_route(home.lid, fabric::kNoRoute);
  fabric.plug(host, far.port(1));
  scheduler.run_for(10s);
  CHECK(notices.size() == 3);
}

TEST_CASE_FIXTURE(Line, "PortStateChange is cleared by writing 1, and a reboot wipes a switch") {
  bring_up(home);
  mad::SwitchInfo info = switch_info(far);
  REQUIRE(info.port_state_change());
  smp({1, 2}, Method::kSet, attribute::kSwitchInfo, 0, info.bytes);
  CHECK_FALSE(far.port_state_change);
  fabric.reboot(far);
  scheduler.run_for(1s);
  CHECK(far.port_state_change);
  CHECK(far.port(0).lid == kNoLid);
  CHECK(far.lft_top == kNoLid);
  CHECK(far.lft_block(0) == fabric::kEmptyBlock);
  CHECK(host.state == PortState::kInit);
}

TEST_CASE_FIXTURE(Line, "counters need Active links, and stop at their field's maximum") {
  bring_up(home);
  host.counter(fabric::Counter::kXmitBytes) = std::uint64_t{1} << 40;
  const mad::Address agent{.lid = host.lid, .qp = 1};
  const mad::Mad narrow = make(mad::Class::kPerformance, Method::kGet, 0x12, 0, {0, 1});
  const mad::Mad wide = make(mad::Class::kPerformance, Method::kGet, 0x1d, 0, {0, 1});
  CHECK(mad::field(send(agent, narrow).value().data, IB_PC_XMT_BYTES_F) == 0xffff'ffff);
  CHECK(mad::field64(send(agent, wide).value().data, IB_PC_EXT_XMT_BYTES_F) == std::uint64_t{1} << 38);
  near.port(2).state = PortState::kInit;
  CHECK_FALSE(send(agent, narrow));
  CHECK(send({.lid = host.lid}, make(mad::Class::kLidRouted, Method::kGet, attribute::kNodeInfo)));
}

TEST_CASE_FIXTURE(Line, "a request that no process has claimed is refused at once") {
  bring_up(home);
  mad::Mad request = make(mad::Class::kAdministration, Method::kGet, attribute::kClassPortInfo);
  request[2] = 2;
  CHECK(mad::decode_header(ask(*this, host, sa_address(host), request).value()).status == 0x0c);

  const auto sa = fabric.network.open(home, mad::Role::kAdministrator);
  sa->set_receiver([&](const mad::Incoming& incoming) {
    std::vector<std::uint8_t> table(incoming.bytes.begin(), incoming.bytes.end());
    table.resize(1000);
    table[3] = raw(Method::kGetTableResponse);
    CHECK_FALSE(sa->send(incoming.from, table, {}));
    mad::set_field(table, IB_SA_RMPP_FLAGS_F, 1);
    CHECK(sa->send(incoming.from, table, {}));
  });
  CHECK(ask(*this, host, sa_address(host), request).value().size() == 1000);
}

TEST_CASE_FIXTURE(Line, "a lost reply leaves its write in place, and a refusal does not") {
  Fate planned{.refuse = mad::status::kInvalidValue};
  fabric.network.filter = [&](const Arrival&, Fate& fate) { fate = planned; };
  CHECK(smp({1}, Method::kSet, attribute::kLinearForwardingTable, 0, {0, 7})->status == planned.refuse);
  CHECK(near.lft_block(0) == fabric::kEmptyBlock);
  planned = {.lose_reply = true};
  CHECK_FALSE(smp({1}, Method::kSet, attribute::kLinearForwardingTable, 0, {0, 7}));
  CHECK(near.lft_block(0)[1] == 7);
  CHECK(fabric.network.count({.device = &near, .method = Method::kSet}) == 2);
}

}  // namespace
}  // namespace weft::test
