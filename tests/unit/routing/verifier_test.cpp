#include "sm/routing/verifier.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "routing/rig.h"
#include "sm/routing/routing.h"

namespace weft::routing::test {
namespace {

/// Tables and ranks that a test may spoil.
struct Exhibit {
  explicit Exhibit(const Router& router)
      : table(router.routing().table), ranks(router.routing().network.ranks) {}

  /// Takes the router's entries as edits.
  void follow(const Router& router) {
    const Table& next = router.routing().table;
    while (table.rows().size() < next.rows().size()) table.add_row(next.rows()[table.rows().size()]);
    for (std::size_t number = 1; number <= raw(next.top()); ++number) {
      const Lid lid = to_lid(number);
      for (SwitchId row = 0; row < next.rows().size(); ++row) {
        if (next.column(lid)[row] != table.column(lid)[row]) table.set(lid, row, next.column(lid)[row]);
      }
    }
    ranks = router.routing().network.ranks;
  }

  /// One slip of the kind that a faulty repair could make. It may be harmless.
  void spoil(const Exhibit& before, Random& random) {
    const Lid lid = to_lid(1 + pick(random, raw(table.top()) + std::size_t{1}));
    const std::size_t row = pick(random, ranks.size());
    const std::vector<Lid> edited = table.edited();
    switch (pick(random, 4)) {
      case 0:
        std::swap(ranks[row], ranks[pick(random, ranks.size())]);
        break;
      case 1:
        table.edit(lid)[row] = pick(random, 8) == 0 ? kNoRoute : static_cast<Port>(pick(random, 7));
        break;
      default:
        if (edited.empty()) break;
        const Lid forgotten = edited[pick(random, edited.size())];
        const std::vector<SwitchId> rows = table.changed_rows(forgotten);
        const std::size_t only = pick(random, 2 * rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) {
          if (only != i && only < rows.size()) continue;
          table.edit(forgotten)[rows[i]] =
              rows[i] < before.ranks.size() ? before.table.column(forgotten)[rows[i]] : kNoRoute;
        }
    }
  }

  [[nodiscard]] Tables tables() const {
    Tables all;
    for (SwitchId row = 0; row < table.rows().size(); ++row) {
      for (std::size_t lid = 0; lid <= raw(table.top()); ++lid)
        all[table.rows()[row]].push_back(table.column(to_lid(lid))[row]);
    }
    return all;
  }

  Table table;
  std::vector<std::uint32_t> ranks;
};

std::string verdict_on_ring(void (*spoil)(Table&)) {
  Plant plant = torus(4, 1, 1);
  const Changes changes = plant.report();
  Router router({});
  router.update(changes, Strategy::kRepair);
  Exhibit exhibit(router);
  spoil(exhibit.table);
  Verifier verifier;
  verifier.apply(changes);
  return verifier.check_all(exhibit.table, exhibit.ranks);
}

bool says(const std::string& verdict, const char* words) { return verdict.find(words) != std::string::npos; }

}  // namespace

TEST_CASE("the verifier names a missing entry, a wrong last hop, a stray entry and a credit loop") {
  CHECK(verdict_on_ring([](Table&) {}) == "");
  CHECK(says(verdict_on_ring([](Table& table) { table.edit(Lid{1})[2] = kNoRoute; }),
             "switch 0x0000000000001002 sends LID 1 to port 255"));
  CHECK(says(verdict_on_ring([](Table& table) { table.edit(Lid{1})[0] = 0; }), "not where that LID is"));
  CHECK(says(verdict_on_ring([](Table& table) { table.edit(Lid{30})[1] = 2; }), "no port has that LID"));
  const auto all_clockwise = [](Table& table) {
    for (SwitchId row = 0; row < 4; ++row) {
      for (SwitchId home = 0; home < 4; ++home) {
        if (home != row) table.edit(to_lid(home + 1))[row] = row == 0 ? 2 : 3;
      }
    }
  };
  CHECK(says(verdict_on_ring(all_clockwise), "can close a loop"));
}

TEST_CASE("checking the changes gives the verdict of checking all, and what passes is sound") {
  int passed = 0;
  int failed = 0;
  for (unsigned seed = 0; seed < seeds(100); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Plant plant = any_plant(random);
    Router router({});
    Verifier verifier;
    std::optional<Exhibit> proved;
    for (int step = 0; step < 12; ++step, stir(plant, random)) {
      CAPTURE(step);
      const Changes changes = plant.report();
      verifier.apply(changes);
      if (router.update(changes, Strategy::kRepair).afresh) {
        proved.emplace(router);
        REQUIRE(verifier.check_all(proved->table, proved->ranks) == "");
        continue;
      }
      for (int attempt = 0; attempt < 6; ++attempt) {
        Exhibit spoilt = *proved;
        spoilt.follow(router);
        spoilt.spoil(*proved, random);
        const std::string verdict = Verifier(verifier).check_changes(spoilt.table, spoilt.ranks);
        REQUIRE(verdict == Verifier(verifier).check_all(spoilt.table, spoilt.ranks));
        if (verdict.empty()) REQUIRE(find_fault(plant.reported, spoilt.tables()) == "");
        ++(verdict.empty() ? passed : failed);
      }
      proved->follow(router);
      REQUIRE(verifier.check_changes(proved->table, proved->ranks) == "");
      proved->table.commit();
    }
  }
  CHECK(passed > 1000);
  CHECK(failed > 1000);
}

TEST_CASE("a repair is rejected if two ports have one LID, or the switches are not connected") {
  Rig rig(torus(3, 1, 1));
  rig.update();
  const Lid own = std::exchange(rig.plant.hosts[0].endpoint.lid, rig.plant.hosts[1].endpoint.lid);
  CHECK(rig.update().rejection == "LID 2 belongs to 2 ports");
  rig.plant.hosts[0].endpoint.lid = own;
  CHECK(rig.update().rejection == "");

  const Changes island{.switches = {{.guid = Guid{7}, .lid = Lid{40}}}};
  CHECK(says(rig.router.update(island, Strategy::kRepair).rejection, "leads to no other switch"));
  CHECK(rig.router.update({.removed = {Guid{7}}}, Strategy::kRepair).rejection == "");
}

TEST_CASE("reports that contradict each other are rejected or routed, and leave no harm") {
  int rejected = 0;
  for (unsigned seed = 0; seed < seeds(200); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Plant plant = any_plant(random);
    Router router({});
    const Changes truth = plant.report();
    router.update(truth, Strategy::kRepair);
    for (int step = 0; step < 4; ++step) {
      SwitchSpec spec = truth.switches[pick(random, truth.switches.size())];
      if (pick(random, 3) == 0) spec.trunks.resize(pick(random, spec.trunks.size() + 1));
      if (pick(random, 3) == 0)
        spec.endpoints.push_back({port_num(pick(random, 6)), to_lid(pick(random, 40))});
      Changes changes{.switches = {spec}};
      if (pick(random, 3) == 0) changes.removed = {truth.switches[pick(random, truth.switches.size())].guid};
      rejected += !router.update(changes, Strategy::kRepair).rejection.empty();
    }
    REQUIRE(router.update(truth, Strategy::kRepair).rejection == "");
    REQUIRE(find_fault(plant.reported, tables_of(router, plant.reported)) == "");
  }
  CHECK(rejected > 100);
}

}  // namespace weft::routing::test
