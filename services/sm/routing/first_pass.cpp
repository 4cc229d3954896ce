#include "sm/routing/first_pass.h"

#include <algorithm>

namespace weft::routing {
namespace {

constexpr Cost kUnset = -1;

}  // namespace

FirstPass::FirstPass(const Mesh& mesh, const Levels& levels, LinkCosts& costs)
    : mesh_(mesh),
      levels_(levels),
      costs_(costs),
      feeders_(mesh.size()),
      turn_(mesh.size()),
      choice_(mesh.size()),
      cost_(mesh.size()),
      best_offer_(mesh.size()) {
  for (SwitchId node = 0; node < mesh.size(); ++node) {
    if (mesh.hosts[node] != 0) senders_.push_back(node);
    std::uint16_t lightest = std::numeric_limits<std::uint16_t>::max();
    for (const LinkId link : mesh.links(node)) {
      if (levels.level[mesh.peer[link]] >= levels.level[node])
        lightest = std::min(lightest, mesh.weight[link]);
    }
    for (const LinkId link : mesh.links(node)) {
      // A slow link must earn its traffic by cost, or it would get a full share.
      if (levels.level[mesh.peer[link]] < levels.level[node] || mesh.weight[link] != lightest) continue;
      feeders_[mesh.peer[link]].emplace_back(node, link);
    }
  }
}

void FirstPass::route(const Candidates& candidates, std::span<const LinkId> home_path, Port* column) {
  std::ranges::fill(choice_, kNoLink);
  std::ranges::fill(cost_, kUnset);
  cost_[candidates.target()] = 0;
  follow(candidates, home_path);
  spread(candidates);
  for (const SwitchId node : senders_) {
    if (cost_[node] == kUnset) take_cheapest(candidates, node);
  }
  for (const SwitchId node : candidates.sources()) {
    LinkId link = choice_[node];
    if (link == kNoLink) {
      // No host's traffic comes this way until a repair sends it, and then it should be spread.
      const std::span<const LinkId> links = candidates.of(node);
      if (++turn_[node] >= links.size()) turn_[node] = 0;
      link = links[turn_[node]];
    }
    column[node] = mesh_.port[link];
  }
  // Loads added earlier would scatter this host's traffic.
  costs_.add_column(candidates, choice_, 1);
}

void FirstPass::follow(const Candidates& candidates, std::span<const LinkId> home_path) {
  frontier_.clear();
  SwitchId below = candidates.target();
  for (const LinkId up : home_path) {
    const SwitchId node = mesh_.peer[up];
    if (!candidates.leads(node, below)) break;
    choice_[node] = mesh_.reverse[up];
    cost_[node] = costs_[choice_[node]] + cost_[below];
    frontier_.push_back(node);
    below = node;
  }
}

void FirstPass::spread(const Candidates& candidates) {
  while (!frontier_.empty()) {
    attracted_.clear();
    for (const SwitchId node : frontier_) attract(candidates, node);
    frontier_.clear();
    for (const SwitchId node : attracted_) {
      cost_[node] = best_offer_[node];
      if (levels_.level[node] != 0) frontier_.push_back(node);
    }
  }
}

void FirstPass::attract(const Candidates& candidates, SwitchId node) {
  for (const auto& [feeder, link] : feeders_[node]) {
    if (cost_[feeder] != kUnset || !candidates.leads(feeder, node)) continue;
    const Cost offer = costs_[link] + cost_[node];
    if (choice_[feeder] == kNoLink) {
      attracted_.push_back(feeder);
    } else if (offer >= best_offer_[feeder]) {
      continue;
    }
    choice_[feeder] = link;
    best_offer_[feeder] = offer;
  }
}

Cost FirstPass::take_cheapest(const Candidates& candidates, SwitchId node) {
  Cost least = std::numeric_limits<Cost>::max();
  LinkId best = kNoLink;
  for (const LinkId link : candidates.of(node)) {
    const SwitchId peer = mesh_.peer[link];
    const Cost cost = costs_[link] + (cost_[peer] == kUnset ? take_cheapest(candidates, peer) : cost_[peer]);
    if (cost < least || (cost == least && link < best)) {
      least = cost;
      best = link;
    }
  }
  choice_[node] = best;
  return cost_[node] = least;
}

}  // namespace weft::routing
