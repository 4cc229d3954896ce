#include "sm/routing/table.h"

#include <algorithm>
#include <atomic>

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
  for (auto& [lid, before] : before_) {
    if (before.column) before.column = copy_of(before.column.get(), old_height);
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

void Table::keep_whole(Lid lid) {
  Before& before = before_[lid];
  if (std::exchange(before.whole, true)) return;
  before.column = before.entries.empty() ? columns_[raw(lid)] : copy_of(column(lid), blank_.size());
  for (; !before.entries.empty(); before.entries.pop_back())
    before.column.get()[before.entries.back().first] = before.entries.back().second;
}

Port* Table::unshared(Lid lid) {
  Entries& entries = columns_[raw(lid)];
  if (entries.use_count() != 1) entries = copy_of(column(lid), blank_.size());
  // Another thread may have read the column just before it let go of it.
  std::atomic_thread_fence(std::memory_order_acquire);
  return entries.get();
}

Port* Table::edit(Lid lid) {
  raise_top(lid);
  keep_whole(lid);
  return unshared(lid);
}

void Table::set(Lid lid, SwitchId row, Port port) {
  raise_top(lid);
  Port& entry = unshared(lid)[row];
  if (Before& before = before_[lid]; !before.whole) before.entries.emplace_back(row, entry);
  entry = port;
}

void Table::erase(Lid lid) {
  if (!has(lid)) return;
  keep_whole(lid);
  columns_[raw(lid)].reset();
}

std::vector<Lid> Table::edited() const {
  std::vector<Lid> lids;
  lids.reserve(before_.size());
  for (const auto& [lid, before] : before_) lids.push_back(lid);
  return lids;
}

std::vector<SwitchId> Table::changed_rows(Lid lid) const {
  const Before& before = before_.at(lid);
  const Port* const now = column(lid);
  std::vector<SwitchId> rows;
  if (before.whole) {
    const Port* const old = before.column ? before.column.get() : blank_.data();
    for (SwitchId row = 0; row < rows_.size(); ++row) {
      if (old[row] != now[row]) rows.push_back(row);
    }
    return rows;
  }
  auto entries = before.entries;
  std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.first; });
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto [row, port] = entries[i];
    if ((i == 0 || entries[i - 1].first != row) && now[row] != port) rows.push_back(row);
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
