#include "sm/routing/restorer.h"

#include <algorithm>
#include <ranges>

namespace weft::routing {

Restorer::Restorer(const Network& network)
    : network_(network), past_(network.nodes.size()), restored_in_(network.nodes.size()) {}

void Restorer::restore(Column& column, History::Layers& layers, std::span<const char> may_wait,
                       std::vector<SwitchId>& changed) {
  for (auto layer = layers.begin(); layer != layers.end(); ++layer) {
    if (layer->entries.empty()) continue;
    std::copy_n(column.ports(), past_.size(), past_.begin());
    for (auto later = layers.end(); later != layer;) {
      for (const History::Entry entry : std::views::reverse((--later)->entries))
        past_[entry.node()] = entry.port();
    }

    restored_in_[column.target()] = ++round_;
    for (const History::Entry entry : layer->entries) {
      const SwitchId start = entry.node();
      if (restored_in_[start] == round_ || !trace(column, start, layer->epoch, may_wait[start])) continue;
      // From the target back, so that no loop forms in between.
      for (const SwitchId node : std::views::reverse(route_)) {
        restored_in_[node] = round_;
        if (column.port(node) == past_[node]) continue;
        column.move(node, past_[node]);
        changed.push_back(node);
      }
    }
    for (auto later = layer; later != layers.end(); ++later) {
      std::erase_if(later->entries,
                    [this](History::Entry old) { return restored_in_[old.node()] == round_; });
    }
  }
  std::erase_if(layers, [](const History::Layer& layer) { return layer.entries.empty(); });
}

bool Restorer::trace(const Column& column, SwitchId start, Epoch epoch, bool may_wait) {
  route_.clear();
  bool gone_outward = false;
  for (SwitchId node = start; node != column.target();) {
    const Link* link = network_.link(node, past_[node]);
    if (!link || link->unfit_until >= epoch) return false;
    const bool inward = network_.inward(node, link->peer);
    if (inward && gone_outward) return false;
    gone_outward = !inward;
    if (column.port(node) != past_[node] && column.port(node) != kNoRoute) may_wait = false;
    if (!link->active && !may_wait) return false;
    route_.push_back(node);
    node = link->peer;
  }
  return true;
}

}  // namespace weft::routing
