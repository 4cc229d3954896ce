#pragma once

#include <unordered_map>
#include <vector>

#include "lib/fabric/switch_table.h"

namespace weft::fabric {

/// What the switches have acknowledged, by their GUIDs.
using Tables = std::unordered_map<Guid, SwitchTable>;

struct TableUpdate {
  Guid switch_guid{};
  /// Block numbers in rising order, each below kMaxLftBlocks, and as many contents.
  std::vector<std::uint16_t> numbers;
  std::vector<LftBlock> blocks;
};

/// A snapshot of the tables, or a delta. Tables are forgotten before blocks are set.
struct TablesUpdate {
  bool complete = false;
  std::vector<Guid> forgotten;
  std::vector<TableUpdate> tables;
};

/// All the blocks that are known.
TableUpdate snapshot_of(Guid switch_guid, const SwitchTable& table);
void apply(SwitchTable& table, const TableUpdate& update);
void apply(Tables& tables, const TablesUpdate& update);

}  // namespace weft::fabric
