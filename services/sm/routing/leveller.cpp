#include "sm/routing/leveller.h"

#include <algorithm>

namespace weft::routing {
namespace {

/// 2^16 divided by the golden ratio.
constexpr unsigned kScatter = 40503;
constexpr int kRounds = 3;

/// The link's weighted load half-way through a change, so that shares are rounded to the nearest.
double half_way(const Link& link, std::int64_t change) {
  return static_cast<double>((2 * link.load + change) * link.weight) / 2;
}

}  // namespace

Leveller::Leveller(Routing& routing, Epoch since)
    : routing_(routing), network_(routing.network), since_(since) {
  if (since == 0) lids_ = routing.places.routed();
  for (const auto& [lid, epoch] : routing.history.born_at) {
    if (epoch >= since) lids_.push_back(lid);
  }
  for (const auto& [lid, layers] : routing.history.columns) {
    if (layers.back().epoch >= since) lids_.push_back(lid);
  }
  std::erase_if(lids_, [&](Lid lid) { return !routing.places[lid].host || !routing.places[lid].routed(); });
  std::ranges::sort(lids_, {}, [](Lid lid) { return static_cast<std::uint16_t>(raw(lid) * kScatter); });
  lids_.erase(std::ranges::unique(lids_).begin(), lids_.end());
}

bool Leveller::may_move(Lid lid, SwitchId node) const {
  const History& history = routing_.history;
  const auto born = history.born_at.find(lid);
  if (since_ == 0 || (born != history.born_at.end() && born->second >= since_)) return true;
  return std::ranges::any_of(history.columns.at(lid), [&](const History::Layer& layer) {
    return layer.epoch >= since_ && std::ranges::count(layer.entries, node, &History::Entry::node) != 0;
  });
}

void Leveller::level(End cable, std::span<const std::uint32_t> levels) {
  const Link& link = network_.nodes[cable.node].links[cable.port];
  const End far{link.peer, link.peer_port};
  for (const Lid lid : lids_) {
    Column column(routing_, lid);
    shorten(column, cable);
    shorten(column, far);
  }
  for (const End end : {cable, far}) {
    if (levels[end.node] > std::min(levels[cable.node], levels[far.node])) continue;
    for (const bool incoming : {false, true}) even_out(siblings(end, incoming, levels));
  }
  const bool climbs = levels[cable.node] < levels[far.node];
  if (levels[cable.node] != levels[far.node])
    even_out_around(climbs ? cable.node : far.node, climbs ? far.node : cable.node, levels);
}

/// Routes that were laid without the cable crowd the ways down to its neighbours too, and each that is
/// cleared makes room on another.
void Leveller::even_out_around(SwitchId lower, SwitchId upper, std::span<const std::uint32_t> levels) {
  for (int round = 0; round < kRounds; ++round) {
    for (const Link& up : network_.nodes[lower].links) {
      if (up.usable() && levels[up.peer] > levels[lower]) even_out_above(up.peer, levels);
    }
    for (const Link& down : network_.nodes[upper].links) {
      if (down.usable() && levels[down.peer] < levels[upper]) even_out_above(down.peer, levels);
    }
  }
}

void Leveller::even_out_above(SwitchId node, std::span<const std::uint32_t> levels) {
  const auto& links = network_.nodes[node].links;
  const auto up = std::ranges::find_if(
      links, [&](const Link& link) { return link.active && levels[link.peer] > levels[node]; });
  if (up != links.end()) even_out(siblings({node, static_cast<Port>(up - links.begin())}, true, levels));
}

bool Leveller::take_if_shorter(Column& column, End start) {
  const Link& link = network_.nodes[start.node].links[start.port];
  const Link* present = column.hop(start.node);
  if (!present) return false;
  const Column::Prospect prospect = column.prospect(link, 0);
  if (!prospect.active || prospect.hops >= column.prospect(*present, 0).hops) return false;
  if (!column.allows(start.node, link) || !may_move(column.lid(), start.node)) return false;
  column.move(start.node, start.port);
  return true;
}

void Leveller::shorten(Column& column, End start) {
  if (!column.leaves_by(start) && !take_if_shorter(column, start)) return;
  std::vector<SwitchId> shortened{start.node};
  for (std::size_t i = 0; i < shortened.size(); ++i) {
    for (const Link& link : network_.nodes[shortened[i]].links) {
      const End back{link.peer, link.peer_port};
      if (link.usable() && (column.leaves_by(back) || take_if_shorter(column, back)))
        shortened.push_back(link.peer);
    }
  }
}

Leveller::Bundle Leveller::siblings(End cable, bool incoming, std::span<const std::uint32_t> levels) const {
  Bundle bundle{.node = cable.node, .incoming = incoming};
  const auto& links = network_.nodes[cable.node].links;
  double load = 0;
  double capacity = 0;
  for (std::size_t port = 0; port < links.size(); ++port) {
    if (!links[port].active || levels[links[port].peer] != levels[links[cable.port].peer]) continue;
    const Link& link = member(bundle, bundle.ports.emplace_back(port));
    load += static_cast<double>(link.load);
    capacity += 1.0 / link.weight;
  }
  bundle.fair = load / capacity;
  return bundle;
}

End Leveller::start_of(const Bundle& bundle, Port port) const {
  const Link& out = network_.nodes[bundle.node].links[port];
  return bundle.incoming ? End{out.peer, out.peer_port} : End{bundle.node, port};
}

const Link& Leveller::member(const Bundle& bundle, Port port) const {
  const End start = start_of(bundle, port);
  return network_.nodes[start.node].links[start.port];
}

/// The link of the bundle on the route that starts at this port, if any.
const Link* Leveller::crossing(const Column& column, const Bundle& bundle, End start) const {
  for (const Link* link = network_.link(start.node, start.port); link; link = column.hop(start.node)) {
    const End end = bundle.incoming ? End{link->peer, link->peer_port} : start;
    if (end.node == bundle.node) return std::ranges::binary_search(bundle.ports, end.port) ? link : nullptr;
    start = {link->peer, column.port(link->peer)};
  }
  return nullptr;
}

void Leveller::even_out(const Bundle& bundle) {
  struct Flow {
    Lid lid{};
    End start;
    std::int64_t peak = 0;
  };
  std::vector<End> busy;
  for (const Port port : bundle.ports) {
    if (half_way(member(bundle, port), 0) > bundle.fair) busy.push_back(start_of(bundle, port));
  }
  std::vector<Flow> flows;
  for (const Lid lid : busy.empty() ? std::span<const Lid>{} : lids_) {
    const Column column(routing_, lid);
    for (const End start : busy) {
      if (!column.leaves_by(start) || column.senders(start.node) == 0) continue;
      flows.push_back({lid, start, bundle.incoming ? peak_before(column, start.node) : 0});
    }
  }
  // A flow that crowds a link further up is the one to move.
  std::ranges::stable_sort(flows, std::greater{}, &Flow::peak);
  // Traffic that joins other traffic to the same host gets in nobody's way, so it moves first.
  for (const bool to_join : {true, false}) {
    for (const Flow& flow : flows) {
      Column column(routing_, flow.lid);
      if (!to_join || !bundle.incoming) relieve(column, bundle, flow.start, to_join);
    }
  }
}

std::int64_t Leveller::peak_before(const Column& column, SwitchId node) const {
  std::int64_t peak = 0;
  column.for_each_feeder(node, [&](SwitchId feeder) {
    const Link& link = *column.hop(feeder);
    if (column.senders(feeder) != 0) peak = std::max(peak, link.load * link.weight);
  });
  return peak;
}

void Leveller::relieve(Column& column, const Bundle& bundle, End start, bool to_join) {
  if (!column.leaves_by(start)) return;
  const Link& busy = *column.hop(start.node);
  std::vector<SwitchId> upstream{start.node};
  for (std::size_t i = 0; i < upstream.size() && half_way(busy, 0) > bundle.fair; ++i) {
    const SwitchId node = upstream[i];
    const Port before = column.port(node);
    divert(column, bundle, busy, node, to_join);
    if (bundle.incoming && column.port(node) == before)
      column.for_each_feeder(node, [&](SwitchId feeder) { upstream.push_back(feeder); });
  }
}

void Leveller::divert(Column& column, const Bundle& bundle, const Link& busy, SwitchId node, bool to_join) {
  const std::int64_t senders = column.senders(node);
  if (senders == 0 || half_way(busy, -senders) <= bundle.fair || !may_move(column.lid(), node)) return;
  column.push(node, -senders);
  const Column::Prospect present = column.prospect(*column.hop(node), senders);
  const auto& links = network_.nodes[node].links;
  Port best = column.port(node);
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t port = 0; port < links.size(); ++port) {
    const Link* idle = crossing(column, bundle, {node, static_cast<Port>(port)});
    if (!idle || idle == &busy || half_way(*idle, senders) >= bundle.fair) continue;
    const Column::Prospect prospect = column.prospect(links[port], senders);
    if (!prospect.active || prospect.hops > present.hops || prospect.bottleneck > present.bottleneck)
      continue;
    if (prospect.strain >= least || !column.allows(node, links[port])) continue;
    if (to_join && column.senders(links[port].peer) == 0) continue;
    least = prospect.strain;
    best = static_cast<Port>(port);
  }
  column.write(node, best);
  column.push(node, senders);
}

}  // namespace weft::routing
