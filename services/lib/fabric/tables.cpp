#include "lib/fabric/tables.h"

namespace weft::fabric {

TableUpdate snapshot_of(Guid switch_guid, const SwitchTable& table) {
  TableUpdate update{.switch_guid = switch_guid};
  for (std::size_t number = 0; number < table.block_count(); ++number) {
    if (!table.knows(number)) continue;
    update.numbers.push_back(static_cast<std::uint16_t>(number));
    update.blocks.push_back(table.block(number));
  }
  return update;
}

void apply(SwitchTable& table, const TableUpdate& update) {
  if (!update.numbers.empty()) table.grow(update.numbers.back() + 1U);
  for (std::size_t i = 0; i < update.numbers.size(); ++i) table.set(update.numbers[i], update.blocks[i]);
}

void apply(Tables& tables, const TablesUpdate& update) {
  if (update.complete) tables.clear();
  for (const Guid guid : update.forgotten) tables.erase(guid);
  for (const TableUpdate& table : update.tables) apply(tables[table.switch_guid], table);
}

}  // namespace weft::fabric
