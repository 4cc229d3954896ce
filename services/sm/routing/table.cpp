#include "sm/routing/table.h"

#include <algorithm>
#include <cstring>

namespace weft::routing {
namespace {

/// Columns grow by this many rows, so that most new switches copy nothing.
constexpr std::size_t kRowStep = 32;

void mark_differences(const std::vector<Port>& before, const Port* after, std::vector<SwitchId>& rows) {
  for (std::size_t start = 0; start < before.size(); start += kRowStep) {
    if (std::memcmp(&before[start], after + start, kRowStep) == 0) continue;
    for (std::size_t row = start; row < start + kRowStep; ++row) {
      if (before[row] != after[row]) rows.push_back(static_cast<SwitchId>(row));
    }
  }
}

}  // namespace

fabric::LftBlock Table::Slab::block(SwitchId row) const {
  fabric::LftBlock ports;
  for (std::size_t i = 0; i < ports.size(); ++i) ports[i] = columns_[i][row];
  return ports;
}

void Table::add_row(Guid guid) {
  rows_.push_back(guid);
  if (rows_.size() > blank_.size())
    make_room(blank_.size() + std::max(kRowStep, blank_.size() / 512 * kRowStep));
}

void Table::make_room(std::size_t height) {
  blank_.assign(height, kNoRoute);
  const auto taller = [this](const Column& column) {
    auto copy = std::make_shared<Column>(blank_);
    std::ranges::copy(column, copy->begin());
    return copy;
  };
  for (auto& column : columns_) {
    if (column) column = taller(*column);
  }
  for (auto& [lid, column] : before_) {
    if (column) column = taller(*column);
  }
}

void Table::raise_top(Lid lid) {
  if (lid > top()) columns_.resize(raw(lid) + std::size_t{1});
}

Table::Slab Table::slab(std::size_t index) const {
  Slab slab;
  for (std::size_t i = 0; i < fabric::kLidsPerBlock; ++i) {
    slab.columns_[i] =
        index < block_count() ? column(to_lid(index * fabric::kLidsPerBlock + i)) : blank_.data();
  }
  return slab;
}

Port* Table::edit(Lid lid) {
  raise_top(lid);
  auto& column = columns_[raw(lid)];
  const bool shared = before_.try_emplace(lid, column).second;
  if (shared || !column) column = std::make_shared<Column>(column ? *column : blank_);
  return column->data();
}

void Table::erase(Lid lid) {
  if (raw(lid) >= columns_.size()) return;
  before_.try_emplace(lid, columns_[raw(lid)]);
  columns_[raw(lid)].reset();
}

std::vector<Lid> Table::edited() const {
  std::vector<Lid> lids;
  lids.reserve(before_.size());
  for (const auto& [lid, column] : before_) lids.push_back(lid);
  return lids;
}

std::vector<Table::Block> Table::changed_blocks() const {
  std::vector<Block> blocks;
  std::vector<std::size_t> listed_in(blank_.size(), fabric::kMaxLftBlocks);
  std::vector<SwitchId> rows;
  for (const auto& [lid, before] : before_) {
    rows.clear();
    mark_differences(before ? *before : blank_, column(lid), rows);
    const std::size_t index = fabric::block_of(lid);
    for (const SwitchId row : rows) {
      if (listed_in[row] != index) blocks.push_back({row, static_cast<std::uint16_t>(index)});
      listed_in[row] = index;
    }
  }
  return blocks;
}

}  // namespace weft::routing
