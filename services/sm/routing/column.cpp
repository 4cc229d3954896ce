#include "sm/routing/column.h"

#include <algorithm>

namespace weft::routing {

std::int64_t Column::senders(SwitchId node) const {
  if (!loaded_) return 0;
  std::int64_t count = own_senders(node);
  for_each_feeder(node, [&](SwitchId feeder) { count += senders(feeder); });
  return count;
}

Column::Prospect Column::prospect(const Link& first, std::int64_t senders) const {
  Prospect prospect;
  for (const Link* link = &first; link; link = hop(link->peer)) {
    const std::int64_t cost = (link->load + senders) * link->weight;
    ++prospect.hops;
    prospect.arrives = link->peer == target_;
    prospect.active &= link->active;
    prospect.bottleneck = std::max(prospect.bottleneck, cost);
    prospect.strain += static_cast<double>(cost) * static_cast<double>(cost);
  }
  return prospect;
}

bool Column::allows(SwitchId node, const Link& link) const {
  const Network& network = routing_.network;
  if (!network.inward(node, link.peer)) return !goes_inward(link.peer);
  bool entered_outward = false;
  if (!goes_inward(node)) {
    for_each_feeder(node, [&](SwitchId feeder) { entered_outward |= !network.inward(feeder, node); });
  }
  return !entered_outward;
}

void Column::push(SwitchId node, std::int64_t senders) {
  if (senders == 0) return;
  for (Link* link = hop(node); link; link = hop(link->peer)) link->load += senders;
}

void Column::push_all(int sign) {
  for (SwitchId node = 0; node < routing_.network.nodes.size(); ++node) push(node, sign * own_senders(node));
}

void Column::write(SwitchId node, Port port) {
  if (ports_[node] == port) return;
  routing_.table.set(lid_, node, port);
  ports_ = routing_.table.column(lid_);
}

void Column::move(SwitchId node, Port port) {
  const std::int64_t count = senders(node);
  push(node, -count);
  write(node, port);
  push(node, count);
}

void Column::remember(SwitchId node) {
  if (ports_[node] != kNoRoute) routing_.history.record(lid_, routing_.epoch, {node, ports_[node]});
}

}  // namespace weft::routing
