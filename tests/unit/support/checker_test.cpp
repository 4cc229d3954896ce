#include "support/checker.h"

#include <doctest/doctest.h>

#include "support/scene.h"
#include "support/shapes.h"
#include "support/world.h"

namespace weft::test {
namespace {

unsigned port_towards(const Device& from, const Device& to) {
  for (const DevicePort& port : from.ports) {
    if (port.peer != nullptr && port.peer->device == &to) return port.number;
  }
  return fabric::kNoRoute;
}

struct Ring : World {
  Ring() { bring_up(home); }

  Device& at(unsigned index) { return fabric["switch" + std::to_string(index % 4)]; }
  DevicePort& host(unsigned index) { return fabric["host" + std::to_string(index % 4)].port(1); }
  /// Sends the LID of the host two switches on clockwise, from switch `index`.
  void route_clockwise(unsigned index) {
    for (const unsigned hop : {index, index + 1}) {
      at(hop).set_route(host(index + 2).lid, port_towards(at(hop), at(hop + 1)));
    }
  }

  DevicePort& home = build_torus(fabric, 4, 1, 1);
};

TEST_CASE("every shape is unsound until it is brought up") {
  World world;
  Dice dice(1);
  DevicePort* home = nullptr;
  SUBCASE("line") { home = &build_line(world.fabric, 3, 2); }
  SUBCASE("two levels") { home = &build_fat_tree(world.fabric, 4, 2, 3); }
  SUBCASE("three levels") { home = &build_fat_tree3(world.fabric, 3, 2, 2); }
  SUBCASE("torus") { home = &build_torus(world.fabric, 4, 3, 1); }
  SUBCASE("random") { home = &build_random(world.fabric, dice, 9, 7, 1); }
  CHECK(find_fault(world.fabric, *home) == "host0[1] has no LID");
  bring_up(*home);
  CHECK(find_fault(world.fabric, *home) == "");
  CHECK(true_topology(*home).nodes.size() == world.fabric.devices().size());
}

TEST_CASE_FIXTURE(Ring, "the checker finds a forwarding loop, but only over links that carry data") {
  const Lid lid = host(0).lid;
  const unsigned out = port_towards(at(0), at(1));
  at(0).set_route(lid, out);
  CHECK(find_loop(fabric).starts_with("forwarding loop for LID 1"));
  at(0).port(out).state = mad::PortState::kArmed;
  CHECK(find_loop(fabric) == "");
}

TEST_CASE_FIXTURE(Ring, "the checker finds a credit loop in which every packet arrives") {
  for (unsigned index = 0; index < 4; ++index) route_clockwise(index);
  CHECK(find_fault(fabric, home).starts_with("credit loop: switch"));
}

TEST_CASE_FIXTURE(Ring, "the checker finds what is missing") {
  SUBCASE("a route") {
    at(2).set_route(host(1).lid, fabric::kNoRoute);
    CHECK(find_fault(fabric, home).find("does not reach host1[1]") != std::string::npos);
  }
  SUBCASE("a top") {
    at(2).lft_top = Lid{3};
    CHECK(find_fault(fabric, home).find("does not reach") != std::string::npos);
  }
  SUBCASE("a LID of its own") {
    host(2).lid = host(1).lid;
    CHECK(find_fault(fabric, home) == "host2[1] has the LID of host1[1]");
  }
  SUBCASE("an Active port") {
    host(2).state = mad::PortState::kArmed;
    CHECK(find_fault(fabric, home) == "host2[1] is not Active");
  }
}

}  // namespace
}  // namespace weft::test
