#include "routing/rig.h"

#include <algorithm>
#include <utility>

namespace weft::routing::test {
namespace {

void land(const BlockWrite& write, Tables& tables) {
  auto& table = tables[write.switch_guid];
  const std::size_t start = write.block * fabric::kLidsPerBlock;
  table.resize(std::max(table.size(), start + fabric::kLidsPerBlock), fabric::kNoRoute);
  std::ranges::copy(write.ports, &table[start]);
}

}  // namespace

Rig::Rig(Plant fabric, Options options) : plant(std::move(fabric)), router(options) {}

Outcome Rig::update(Strategy strategy) {
  const Changes changes = plant.report();
  for (const Guid guid : changes.removed) {
    held_.erase(guid);
    acknowledged_.erase(guid);
  }
  Outcome outcome = router.update(changes, strategy);
  planner.note(outcome);
  return outcome;
}

void Rig::read_back(const Tables& tables) {
  for (const auto& [guid, table] : tables) {
    reboot(guid);
    held_[guid] = table;
    for (std::size_t index = 0; index < table.size() / fabric::kLidsPerBlock; ++index) {
      fabric::LftBlock block{};
      std::copy_n(&table[index * fabric::kLidsPerBlock], block.size(), block.begin());
      acknowledged_[guid].set(index, block);
    }
  }
}

void Rig::reboot(Guid guid) {
  held_.erase(guid);
  acknowledged_.erase(guid);
  planner.recheck(guid);
}

Wave Rig::plan(std::size_t limit) {
  return planner.next(
      router, [this](Guid guid) { return SwitchView{&acknowledged_[guid], !unwritable.contains(guid)}; },
      limit);
}

std::string Rig::find_loop_during(const Wave& wave) const {
  Tables after = held_;
  for (const BlockWrite& write : wave.writes) land(write, after);
  return find_loop(plant.reported, {&held_, &after});
}

void Rig::acknowledge(const BlockWrite& write) {
  land(write, held_);
  acknowledged_[write.switch_guid].set(write.block, write.ports);
  planner.acknowledged(write);
}

void Rig::write(const Wave& wave) {
  for (const BlockWrite& write : wave.writes) acknowledge(write);
}

void Rig::write_unreliably(const Wave& wave, Random& random) {
  for (const BlockWrite& write : wave.writes) {
    const std::size_t fate = pick(random, 10);
    if (fate == 0) land(write, held_);
    if (fate <= 1) planner.lost(write);
    if (fate > 2) acknowledge(write);
  }
}

std::size_t Rig::settle() {
  std::size_t writes = 0;
  for (Wave wave = plan(); !wave.writes.empty(); wave = plan()) {
    write(wave);
    writes += wave.writes.size();
  }
  return writes;
}

}  // namespace weft::routing::test
