#include "sm/routing/table.h"

#include <algorithm>
#include <cstring>

namespace weft::routing {
namespace {

/// Columns grow by this many rows, so that most new switches copy nothing.
constexpr std::size_t kRowStep = 32;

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

Table::Entries Table::copy_of(const Port* ports, std::size_t count) const {
  Entries copy(new Port[blank_.size()]);
  std::fill(std::copy_n(ports, count, copy.get()), copy.get() + blank_.size(), kNoRoute);
  return copy;
}

void Table::make_room(std::size_t height) {
  const std::size_t old_height = blank_.size();
  blank_.assign(height, kNoRoute);
  for (Entries& column : columns_) {
    if (column) column = copy_of(column.get(), old_height);
  }
  for (auto& [lid, column] : before_) {
    if (column) column = copy_of(column.get(), old_height);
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
  Entries& entries = columns_[raw(lid)];
  const bool shared = before_.try_emplace(lid, entries).second;
  if (shared || !entries) entries = copy_of(column(lid), blank_.size());
  return entries.get();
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

std::vector<SwitchId> Table::changed_rows(Lid lid) const {
  const Entries& old = before_.at(lid);
  const Port* const before = old ? old.get() : blank_.data();
  const Port* const after = column(lid);
  std::vector<SwitchId> rows;
  for (std::size_t start = 0; start < blank_.size(); start += kRowStep) {
    if (std::memcmp(before + start, after + start, kRowStep) == 0) continue;
    for (std::size_t row = start; row < start + kRowStep; ++row) {
      if (before[row] != after[row]) rows.push_back(static_cast<SwitchId>(row));
    }
  }
  return rows;
}

std::vector<Table::Block> Table::changed_blocks() const {
  std::vector<Block> blocks;
  std::vector<std::size_t> listed_in(blank_.size(), fabric::kMaxLftBlocks);
  for (const auto& [lid, before] : before_) {
    const std::size_t index = fabric::block_of(lid);
    for (const SwitchId row : changed_rows(lid)) {
      if (listed_in[row] != index) blocks.push_back({row, static_cast<std::uint16_t>(index)});
      listed_in[row] = index;
    }
  }
  return blocks;
}

}  // namespace weft::routing
