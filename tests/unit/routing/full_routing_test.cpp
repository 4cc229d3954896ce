#include <doctest/doctest.h>

#include <algorithm>

#include "routing/rig.h"
#include "sm/routing/destinations.h"

namespace weft::routing::test {
namespace {

Tables route(Plant plant, Options options = {}) {
  Rig rig(std::move(plant), options);
  REQUIRE(rig.update().rejection == "");
  Tables tables = rig.wanted();
  REQUIRE(find_fault(rig.plant.reported, tables) == "");
  return tables;
}

}  // namespace

TEST_CASE("any fabric is routed soundly, and the router knows its busiest link") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Rig rig(any_plant(random));
    const Outcome outcome = rig.update();
    REQUIRE(outcome.rejection == "");
    CHECK(outcome.afresh);
    CHECK(find_fault(rig.plant.reported, rig.wanted()) == "");
    CHECK(rig.router.max_link_load() == max_load(rig.plant.reported, rig.wanted()));
  }
}

TEST_CASE("a fabric without switches has no routes") {
  Rig rig(Plant{});
  CHECK(rig.update().rejection == "");
  CHECK(rig.router.top() == kNoLid);
  CHECK(rig.router.block(Guid{1}, 0) == fabric::kEmptyBlock);
  CHECK(rig.settle() == 0);
}

TEST_CASE("a lone switch sends each LID to its port, up to port 254") {
  Plant plant;
  plant.add_hosts(plant.add_switch(), 254);
  plant.address_switches();
  const std::vector<std::uint8_t> table = route(plant).begin()->second;
  CHECK(table[0] == fabric::kNoRoute);
  CHECK(table[254] == 254);
  CHECK(table[255] == 0);
}

TEST_CASE("switches reach each other when there is no host") { CHECK(route(torus(4, 4, 0)).size() == 16); }

TEST_CASE("the highest unicast LID is routed") {
  Rig rig(torus(3, 1, 1));
  rig.plant.hosts[0].endpoint.lid = kMaxUnicastLid;
  CHECK(rig.update().rejection == "");
  CHECK(rig.router.top() == kMaxUnicastLid);
  CHECK(rig.settle() == 3 * fabric::kMaxLftBlocks);
}

TEST_CASE("parallel cables share the load evenly") {
  Plant plant = two_level_tree(2, 0, 126);
  for (int i = 0; i < 126; ++i) plant.add_cable(0, 1);
  CHECK(max_load(plant.specs(), route(plant)) == 126);
}

TEST_CASE("an intact fat-tree carries every shift without contention") {
  for (const Plant& plant : {two_level_tree(8, 4, 4), three_level_tree(8, 8)}) {
    Rig rig(plant);
    rig.update();
    CHECK(shift_bandwidth(rig.plant, rig.wanted()) == 1.0);
  }
}

TEST_CASE("the tables do not depend on the order of input or on which cables are active") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Plant plant = any_plant(random);
    for (Plant::Cable& cable : plant.cables) cable.avoid = pick(random, 4) == 0;
    const Tables expected = route(plant);

    for (Plant::Cable& cable : plant.cables) cable.active = pick(random, 2) == 0;
    Changes changes = plant.report();
    std::shuffle(changes.switches.begin(), changes.switches.end(), random);
    Router router({});
    router.update(changes, Strategy::kRepair);
    CHECK(tables_of(router, plant.reported) == expected);
  }
}

TEST_CASE("the tables do not depend on the number of threads") {
  Plant plant = three_level_tree(14, 14);
  for (std::size_t i = 0; i < plant.cables.size(); i += 37) plant.cables[i].plugged = false;
  CHECK(route(plant, {.threads = 1}) == route(plant, {.threads = 3}));
}

TEST_CASE("which LID a host has does not change its routes") {
  Plant plant = three_level_tree(6, 4);
  plant.cables[4].plugged = false;
  Tables expected = route(plant);
  for (auto& [guid, table] : expected) std::swap(table[1], table[20]);
  std::swap(plant.hosts[0].endpoint.lid, plant.hosts[19].endpoint.lid);
  CHECK(route(plant) == expected);
}

TEST_CASE("a slower cable carries less in both directions, if speeds are weighed") {
  Plant plant = two_level_tree(12, 6, 12);
  const Tables even = route(plant, {.weigh_speeds = false});
  CHECK(route(plant, {.weigh_speeds = true}) == even);

  Plant::Cable& slow = plant.cables[20];
  slow.mbps /= 4;
  CHECK(route(plant, {.weigh_speeds = false}) == even);
  auto before = channel_loads(plant.specs(), even);
  auto after = channel_loads(plant.specs(), route(plant, {.weigh_speeds = true}));
  for (const Channel& end : {Channel{plant.switches[slow.a].guid, slow.a_port},
                             Channel{plant.switches[slow.b].guid, slow.b_port}}) {
    CHECK(after[end] <= before[end] / 2);
  }
}

TEST_CASE("names are ordered with their digits as numbers") {
  CHECK(natural_less("h9", "h10"));
  CHECK(natural_less("rack2 node10", "rack10 node1"));
  CHECK(natural_less("h1", "h1 mlx5_0"));
  CHECK(natural_less("h99999999999999999999998", "h99999999999999999999999"));
  CHECK_FALSE(natural_less("h007", "h7"));
  CHECK_FALSE(natural_less("h7", "h007"));
}

}  // namespace weft::routing::test
