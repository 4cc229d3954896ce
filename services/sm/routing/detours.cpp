#include "sm/routing/detours.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <ranges>

namespace weft::routing {
namespace {

constexpr std::uint64_t kNoWay = std::numeric_limits<std::uint64_t>::max();
/// A cable that is not active counts as longer than any way round it.
constexpr std::uint64_t kInactiveLength = 1 << 16;
/// An entry that could stay is rewritten if that takes more than 1/16 off its busiest link.
constexpr std::int64_t kWorthAWrite = 16;

constexpr int kPatchRounds = 3;

std::uint64_t length_of(const Link& link) { return link.active ? 1 : kInactiveLength; }

}  // namespace

void Detours::reroute(Column& column, std::vector<SwitchId> gaps, bool thrifty) {
  // A gap that is closed can open a way for one that was tried before it.
  for (int round = 0; thrifty && round < kPatchRounds; ++round) {
    std::erase_if(gaps, [&](SwitchId gap) { return patch(column, gap); });
  }
  if (gaps.empty()) return;
  states_[column.target()] = {.round = ++round_, .settled = true, .outward_only = true};
  cut_off(column, gaps);
  measure(column, thrifty);
  choose(column);
  for (const SwitchId node : region_) {
    if (!states_[node].stale) relieve(column, node);
  }
}

/// Closes a gap with no regard for the switches behind it, if a neighbour has a route that it can join.
bool Detours::patch(Column& column, SwitchId gap) const {
  const auto& links = network_.nodes[gap].links;
  std::uint32_t least = std::numeric_limits<std::uint32_t>::max();
  Port best = kNoRoute;
  for (std::size_t port = 0; port < links.size(); ++port) {
    if (!links[port].usable()) continue;
    const Column::Prospect prospect = column.prospect(links[port], 0);
    if (!prospect.arrives || !prospect.active || prospect.hops >= least || !column.allows(gap, links[port]))
      continue;
    least = prospect.hops;
    best = static_cast<Port>(port);
  }
  column.move(gap, best);
  return best != kNoRoute;
}

void Detours::cut_off(Column& column, std::span<const SwitchId> gaps) {
  region_.assign(gaps.begin(), gaps.end());
  for (std::size_t i = 0; i < region_.size(); ++i) {
    const SwitchId node = region_[i];
    states_[node] = {.round = round_, .length = kNoWay};
    column.for_each_feeder(node, [this](SwitchId feeder) { region_.push_back(feeder); });
    column.push(node, -column.own_senders(node));
  }
}

const Detours::State& Detours::state(const Column& column, SwitchId node) {
  State& here = states_[node];
  if (here.round == round_) return here;
  const Link& link = *column.hop(node);
  return here = {.round = round_,
                 .length = state(column, link.peer).length + length_of(link),
                 .settled = true,
                 .outward_only = !network_.inward(node, link.peer)};
}

std::uint64_t Detours::length_by(const Column& column, SwitchId node, const Link& link) {
  if (!link.usable()) return kNoWay;
  const State& next = state(column, link.peer);
  const bool open = next.settled && (next.outward_only || network_.inward(node, link.peer));
  return open ? next.length + length_of(link) : kNoWay;
}

void Detours::list_options(const Column& column, SwitchId node) {
  options_.clear();
  const auto& links = network_.nodes[node].links;
  for (std::size_t port = 0; port < links.size(); ++port) {
    if (length_by(column, node, links[port]) == states_[node].length)
      options_.push_back(static_cast<Port>(port));
  }
}

void Detours::measure(const Column& column, bool thrifty) {
  using Offer = std::pair<std::uint64_t, SwitchId>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer = [&](SwitchId node, const Link& link) {
    const std::uint64_t length = length_by(column, node, link);
    if (length < states_[node].length) offers.emplace(states_[node].length = length, node);
  };
  for (const SwitchId node : region_) {
    for (const Link& link : network_.nodes[node].links) offer(node, link);
  }
  region_.clear();
  while (!offers.empty()) {
    const SwitchId node = offers.top().second;
    offers.pop();
    if (states_[node].settled) continue;
    settle(column, node, thrifty);
    region_.push_back(node);
    for (const Link& link : network_.nodes[node].links) {
      if (link.usable() && !state(column, link.peer).settled)
        offer(link.peer, network_.nodes[link.peer].links[link.peer_port]);
    }
  }
}

void Detours::settle(const Column& column, SwitchId node, bool thrifty) {
  State& here = states_[node];
  const Link* old = column.hop(node);
  if (old && length_by(column, node, *old) == here.length) {
    here.outward_only = !network_.inward(node, old->peer);
  } else {
    list_options(column, node);
    here.outward_only = std::ranges::none_of(
        options_, [&](Port port) { return network_.inward(node, network_.nodes[node].links[port].peer); });
    here.stale = !thrifty || here.outward_only || !column.goes_inward(node);
  }
  here.settled = true;
}

void Detours::choose(Column& column) {
  for (const SwitchId node : std::views::reverse(region_)) {
    State& here = states_[node];
    here.senders += column.own_senders(node);
    if (here.stale) continue;
    Link& link = *column.hop(node);
    link.load += here.senders;
    states_[link.peer].senders += here.senders;
  }
  // Each adds its load at once, so that the next goes another way.
  for (const SwitchId node : region_) {
    if (!states_[node].stale) continue;
    const std::int64_t senders = states_[node].senders;
    list_options(column, node);
    column.remember(node);
    column.write(node, least_strained(column, node, senders));
    column.push(node, senders);
  }
}

Port Detours::least_strained(const Column& column, SwitchId node, std::int64_t senders) const {
  const std::size_t start = std::size_t{node} + raw(column.lid());
  Port best = options_[start % options_.size()];
  // Entries without traffic take turns, in case a host returns or a later repair sends some.
  if (senders == 0) return best;
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < options_.size(); ++i) {
    const Port port = options_[(start + i) % options_.size()];
    const double strain = column.prospect(network_.nodes[node].links[port], senders).strain;
    if (strain < least) {
      least = strain;
      best = port;
    }
  }
  return best;
}

/// Without this, the loss of one of two parallel cables would double the load of the other.
void Detours::relieve(Column& column, SwitchId node) {
  if (states_[node].senders == 0) return;
  const auto& links = network_.nodes[node].links;
  list_options(column, node);
  if (states_[node].outward_only) {
    std::erase_if(options_, [&](Port port) { return network_.inward(node, links[port].peer); });
  }
  if (options_.size() < 2) return;
  const std::int64_t senders = column.senders(node);
  column.push(node, -senders);
  const Port best = least_strained(column, node, senders);
  const std::int64_t present = column.prospect(*column.hop(node), senders).bottleneck;
  if (senders != 0 && column.prospect(links[best], senders).bottleneck < present - present / kWorthAWrite) {
    column.remember(node);
    column.write(node, best);
  }
  column.push(node, senders);
}

}  // namespace weft::routing
