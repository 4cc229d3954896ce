#include "sm/routing/refiner.h"

#include <algorithm>
#include <map>

namespace weft::routing {
namespace {

constexpr std::size_t kMaxPasses = 4;
/// In visits of a link.
constexpr std::size_t kWorkBudget = 90'000'000;

bool evenly_loaded(const Mesh& mesh, const Levels& levels, const LinkCosts& costs) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, Cost> between;
  for (SwitchId node = 0; node < mesh.size(); ++node) {
    for (const LinkId link : mesh.links(node)) {
      const std::pair tiers(levels.level[node], levels.level[mesh.peer[link]]);
      if (tiers.first == tiers.second) return false;
      if (between.try_emplace(tiers, costs[link]).first->second != costs[link]) return false;
    }
  }
  return true;
}

}  // namespace

unsigned refining_passes(const Mesh& mesh, const Levels& levels, const LinkCosts& costs, std::size_t hosts) {
  const std::size_t work = hosts * mesh.peer.size();
  if (work == 0 || evenly_loaded(mesh, levels, costs)) return 0;
  return static_cast<unsigned>(std::min(kMaxPasses, kWorkBudget / work));
}

Refiner::Refiner(const Mesh& mesh, std::span<const Target> targets, LinkCosts& costs, Table& table)
    : mesh_(mesh),
      costs_(costs),
      companions_(mesh.size()),
      link_at_port_(mesh.size()),
      choice_(mesh.size()),
      cost_(mesh.size()) {
  for (const Target& target : targets) {
    for (const Destination& host : target.hosts) {
      if (host.number >= columns_.size()) columns_.resize(host.number + std::size_t{1});
      columns_[host.number] = table.edit(host.lid);
    }
  }
  for (const Target& target : targets) find_companions(target);
  for (SwitchId node = 0; node < mesh.size(); ++node) {
    for (const LinkId link : mesh.links(node)) {
      link_at_port_[node].resize(mesh.port[link] + std::size_t{1}, kNoLink);
      link_at_port_[node].back() = link;
    }
  }
}

void Refiner::find_companions(const Target& target) {
  const auto total = static_cast<std::uint32_t>(columns_.size());
  std::map<std::uint32_t, Cost> occurrences;
  for (const Destination& a : target.hosts) {
    for (const Destination& b : target.hosts) {
      if (a.number != b.number) ++occurrences[(a.number + total - b.number) % total];
    }
  }
  auto& companions = companions_[target.node];
  const auto local = static_cast<Cost>(target.hosts.size());
  for (const auto& [distance, count] : occurrences) {
    companions.push_back({distance, count * total * kUnitWeight / (2 * local)});
  }
  std::ranges::stable_sort(companions, std::greater{}, &Companion::penalty);
  companions.resize(std::min(companions.size(), 2 * target.hosts.size()));
}

bool Refiner::refine(const Candidates& candidates, const Destination& host) {
  Port* const column = columns_[host.number];
  for (const SwitchId node : candidates.sources()) choice_[node] = link_at_port_[node][column[node]];
  costs_.add_column(candidates, choice_, -1);

  bool changed = false;
  cost_[candidates.target()] = 0;
  for (const SwitchId node : candidates.sources()) {
    LinkId& choice = choice_[node];
    if (const auto links = candidates.of(node); links.size() > 1) {
      for (const LinkId link : links) penalty_[mesh_.port[link]] = 0;
      penalise(node, host.number);
      const LinkId best = cheapest(links, choice);
      changed |= best != choice;
      choice = best;
      column[node] = mesh_.port[best];
    }
    // The penalty concerns this switch's own hosts, so it is not passed upstream.
    cost_[node] = costs_[choice] + cost_[mesh_.peer[choice]];
  }
  costs_.add_column(candidates, choice_, 1);
  return changed;
}

void Refiner::penalise(SwitchId node, std::uint32_t number) {
  for (const Companion& companion : companions_[node]) {
    std::size_t other = std::size_t{number} + companion.distance;
    if (other >= columns_.size()) other -= columns_.size();
    // A host on this switch is reached by a port that is no candidate.
    penalty_[columns_[other][node]] += companion.penalty;
  }
}

LinkId Refiner::cheapest(std::span<const LinkId> links, LinkId present) const {
  const auto price = [this](LinkId link) {
    return costs_[link] + cost_[mesh_.peer[link]] + penalty_[mesh_.port[link]];
  };
  LinkId best = present;
  Cost least = price(present);
  for (const LinkId link : links) {
    if (const Cost cost = price(link); cost < least) {
      least = cost;
      best = link;
    }
  }
  return best;
}

}  // namespace weft::routing
