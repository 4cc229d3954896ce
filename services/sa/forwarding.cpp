#include "sa/forwarding.h"

#include <string_view>
#include <utility>

namespace weft::sa {

std::size_t Forwarding::Hash::operator()(const fabric::LftBlock& block) const {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(block.data()), block.size()});
}

void Forwarding::apply(const fabric::TablesUpdate& update) {
  if (update.complete) {
    tables_.clear();
    uses_.clear();
  }
  for (const Guid guid : update.forgotten) forget(guid);
  for (const fabric::TableUpdate& table : update.tables) write(table);
}

std::uint8_t Forwarding::port(Guid switch_guid, Lid lid) const {
  const auto table = tables_.find(switch_guid);
  const std::size_t number = fabric::block_of(lid);
  if (table == tables_.end() || number >= table->second.size()) return fabric::kNoRoute;
  const auto* block = table->second[number];
  return block != nullptr ? block->first[raw(lid) % fabric::kLidsPerBlock] : fabric::kNoRoute;
}

void Forwarding::write(const fabric::TableUpdate& update) {
  std::vector<Shared>& table = tables_[update.switch_guid];
  if (!update.numbers.empty() && update.numbers.back() >= table.size()) {
    // Exactly, since doubling would waste much of it.
    table.reserve(update.numbers.back() + 1U);
    table.resize(update.numbers.back() + 1U);
  }
  for (std::size_t i = 0; i < update.numbers.size(); ++i) {
    auto& block = *uses_.try_emplace(update.blocks[i]).first;
    ++block.second;
    release(std::exchange(table.at(update.numbers[i]), &block));
  }
}

void Forwarding::forget(Guid switch_guid) {
  const auto table = tables_.extract(switch_guid);
  if (table.empty()) return;
  for (auto* block : table.mapped()) release(block);
}

void Forwarding::release(Shared block) {
  if (block != nullptr && --block->second == 0) uses_.erase(uses_.find(block->first));
}

}  // namespace weft::sa
