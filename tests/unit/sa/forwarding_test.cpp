#include "sa/forwarding.h"

#include <doctest/doctest.h>

#include <set>

#include "support/dice.h"

namespace weft::sa {
namespace {

constexpr unsigned kSwitches = 4;
constexpr std::uint16_t kBlocks = 5;

fabric::TablesUpdate random_update(test::Dice& dice) {
  fabric::TablesUpdate update{.complete = dice.chance(0.05)};
  if (dice.chance(0.2)) update.forgotten.push_back(Guid{dice.below(kSwitches)});
  fabric::TableUpdate& table = update.tables.emplace_back(fabric::TableUpdate{Guid{dice.below(kSwitches)}});
  for (std::uint16_t number = 0; number < kBlocks; ++number) {
    if (dice.chance(0.5)) continue;
    table.numbers.push_back(number);
    table.blocks.emplace_back().at(dice.below(3)) = static_cast<std::uint8_t>(dice.below(3));
  }
  return update;
}

TEST_CASE("shared blocks read as plain tables do, and only those in use are kept") {
  test::Dice dice(1);
  Forwarding shared;
  fabric::Tables plain;
  for (int round = 0; round < 300; ++round) {
    const fabric::TablesUpdate update = random_update(dice);
    shared.apply(update);
    fabric::apply(plain, update);
    std::set<fabric::LftBlock> distinct;
    unsigned differences = 0;
    for (unsigned number = 0; number < kSwitches; ++number) {
      const fabric::SwitchTable& table = plain[Guid{number}];
      for (const auto& block : snapshot_of(Guid{number}, table).blocks) distinct.insert(block);
      for (unsigned lid = 0; lid < (kBlocks + 1) * fabric::kLidsPerBlock; ++lid) {
        if (shared.port(Guid{number}, to_lid(lid)) != table.port(to_lid(lid))) ++differences;
      }
    }
    REQUIRE(differences == 0);
    REQUIRE(shared.distinct_blocks() == distinct.size());
  }
}

}  // namespace
}  // namespace weft::sa
