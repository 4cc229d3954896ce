#include "sm/routing/history.h"

#include <algorithm>
#include <utility>

namespace weft::routing {
namespace {

/// So many faults can be undone one by one. The state before them all is never forgotten.
constexpr std::size_t kMaxDepth = 8;

void merge_oldest(History::Layers& layers) {
  auto& entries = layers[0].entries;
  entries.insert(entries.end(), layers[1].entries.begin(), layers[1].entries.end());
  const auto node = [](History::Entry entry) { return entry.node(); };
  std::ranges::stable_sort(entries, {}, node);
  entries.erase(std::ranges::unique(entries, {}, node).begin(), entries.end());
  layers.erase(layers.begin() + 1);
}

}  // namespace

void History::record(Lid lid, Epoch now, Entry entry) {
  Layers& layers = columns[lid];
  if (layers.empty() || layers.back().epoch != now) {
    if (layers.size() == kMaxDepth) merge_oldest(layers);
    layers.push_back({.epoch = now});
  }
  layers.back().entries.push_back(entry);
}

void History::record(Epoch now, Ranks ranks) {
  if (rankings.size() == kMaxDepth) rankings.erase(rankings.begin() + 1);
  rankings.push_back(std::move(ranks));
  reranked_at = now;
}

}  // namespace weft::routing
