#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "routing/rig.h"

namespace weft::routing::test {

TEST_CASE("a fabric whose hosts come one by one ends about as good as after a cold start") {
  for (unsigned seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Rig rig(three_level_tree(12, 8), {});
    std::vector<std::size_t> order(rig.plant.hosts.size() - 1);
    std::iota(order.begin(), order.end(), 1);
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t host : order) rig.plant.hosts[host].plugged = false;
    rig.update();
    for (std::size_t i = 0; i < order.size(); ++i) {
      rig.plant.hosts[order[i]].plugged = true;
      REQUIRE(rig.update().rejection == "");
      const bool quiet = pick(random, 40) == 0 || order.size() - i <= 2 + seed;
      if (quiet && rig.router.outgrown()) rig.update(Strategy::kAfresh);
    }
    CHECK_FALSE(rig.router.outgrown());
    CHECK(shift_bandwidth(rig.plant, rig.wanted()) > 0.98);
  }
}

TEST_CASE("hosts, cables and switches that go and return never outgrow the tables") {
  Random random(1);
  Rig rig(three_level_tree(6, 6), {});
  rig.update();
  for (int step = 0; step < 200; ++step) {
    Plant& plant = rig.plant;
    plant.hosts[pick(random, plant.hosts.size())].plugged ^= true;
    plant.cables[pick(random, 10) * 7].plugged ^= true;
    if (step % 10 == 0) plant.switches[30 + pick(random, 2)].powered ^= true;
    REQUIRE_FALSE(rig.update().afresh);
    REQUIRE_FALSE(rig.router.outgrown());
  }
}

TEST_CASE("one more host among hundreds does not outgrow the tables, but a few do, if the rule is on") {
  for (const bool rule : {true, false}) {
    Rig rig(two_level_tree(20, 4, 15), {.auto_rebalance = rule});
    rig.update();
    rig.plant.add_hosts(2, 1);
    rig.update();
    CHECK_FALSE(rig.router.outgrown());
    rig.plant.add_hosts(3, 2);
    rig.update();
    CHECK(rig.router.outgrown() == rule);
    rig.update(Strategy::kAfresh);
    CHECK_FALSE(rig.router.outgrown());
  }
}

TEST_CASE("new cables outgrow the tables, and so does a spine that replaces another") {
  Rig rig(two_level_tree(6, 3, 3), {});
  rig.update();
  SUBCASE("cables") {
    for (std::size_t leaf = 0; leaf < 6; ++leaf) rig.plant.add_cable(leaf, 6);
  }
  SUBCASE("spine") { rig.plant.switches[7].guid = Guid{0x7777}; }
  rig.update();
  CHECK(rig.router.outgrown());
}

TEST_CASE("more cables than one repair can level are left to a full routing") {
  Rig rig(three_level_tree(12, 12), {});
  rig.update();
  for (const std::size_t cables : {1, 400}) {
    for (std::size_t cable = 0; cable < cables; ++cable) rig.plant.cables[cable * 2].mbps /= 2;
    const Outcome outcome = rig.update();
    CHECK(outcome.rejection == "");
    CHECK_FALSE(outcome.afresh);
    CHECK(rig.router.outgrown() == (cables > 1));
  }
  rig.update(Strategy::kAfresh);
  CHECK_FALSE(rig.router.outgrown());
}

TEST_CASE("a survey measures the distance to a fresh routing, whatever the router does meanwhile") {
  Rig rig(three_level_tree(8, 8));
  rig.update();
  CHECK(measure_drift(rig.router.survey()).blocks_to_write == 0);

  rig.plant.cables[21].plugged = false;
  rig.update();
  const Survey survey = rig.router.survey();
  const Tables repaired = rig.wanted();
  rig.plant.cables[50].plugged = false;
  rig.update();
  const Drift drift = measure_drift(survey);
  rig.plant.cables[50].plugged = true;
  rig.update(Strategy::kAfresh);
  CHECK(drift.blocks_to_write == differing_blocks(repaired, rig.wanted()).size());
  CHECK(drift.max_link_load == max_load(rig.plant.reported, repaired));
  CHECK(drift.fresh_max_link_load == rig.router.max_link_load());
}

}  // namespace weft::routing::test
