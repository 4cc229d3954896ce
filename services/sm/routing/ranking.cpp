#include "sm/routing/ranking.h"

#include <queue>
#include <tuple>

namespace weft::routing {
namespace {

constexpr std::uint32_t kUnranked = std::numeric_limits<std::uint32_t>::max();

SwitchId choose_root(const Mesh& mesh, const Levels& levels) {
  std::vector<std::vector<SwitchId>> above(mesh.size());
  for (SwitchId node = 0; node < mesh.size(); ++node) {
    for (const LinkId link : mesh.links(node)) {
      if (levels.level[mesh.peer[link]] > levels.level[node]) above[node].push_back(mesh.peer[link]);
    }
  }
  SwitchId root = kNoSwitch;
  std::size_t most = 0;
  std::vector<SwitchId> counted_for(mesh.size(), kNoSwitch);
  for (SwitchId leaf = 0; leaf < mesh.size(); ++leaf) {
    if (levels.level[leaf] != 0) continue;
    std::vector<SwitchId> family{leaf};
    for (std::size_t i = 0; i < family.size(); ++i) {
      for (const SwitchId ancestor : above[family[i]]) {
        if (counted_for[ancestor] != leaf) family.push_back(ancestor);
        counted_for[ancestor] = leaf;
      }
    }
    if (family.size() > most || (family.size() == most && mesh.hosts[leaf] < mesh.hosts[root])) {
      root = leaf;
      most = family.size();
    }
  }
  return root;
}

struct Claim {
  std::uint32_t level = 0;
  std::uint32_t ranked_neighbours = 0;
  std::uint32_t latest_neighbour = 0;
  SwitchId node = 0;

  bool operator<(const Claim& other) const {
    return std::tie(level, ranked_neighbours, latest_neighbour, other.node) <
           std::tie(other.level, other.ranked_neighbours, other.latest_neighbour, node);
  }
};

}  // namespace

std::vector<std::uint32_t> rank_switches(const Mesh& mesh, const Levels& levels) {
  std::vector<std::uint32_t> ranks(mesh.size(), kUnranked);
  if (ranks.empty()) return ranks;
  std::vector<std::uint32_t> ranked_neighbours(mesh.size());
  std::uint32_t next = 0;
  // A switch's claims only grow stronger, so its older ones surface after it is ranked.
  std::priority_queue<Claim> claims;
  claims.push({.node = choose_root(mesh, levels)});
  while (!claims.empty()) {
    const SwitchId node = claims.top().node;
    claims.pop();
    if (ranks[node] != kUnranked) continue;
    ranks[node] = next++;
    for (const SwitchId peer : mesh.neighbours(node)) {
      if (ranks[peer] == kUnranked) claims.push({levels.level[peer], ++ranked_neighbours[peer], next, peer});
    }
  }
  for (std::uint32_t& rank : ranks) {
    if (rank == kUnranked) rank = next++;
  }
  return ranks;
}

}  // namespace weft::routing
