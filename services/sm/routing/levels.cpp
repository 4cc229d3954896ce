#include "sm/routing/levels.h"

#include <algorithm>
#include <numeric>

#include "sm/routing/disjoint_sets.h"

namespace weft::routing {
namespace {

std::vector<SwitchId> populated_leaves(const Mesh& mesh) {
  std::vector<std::uint32_t> counts = mesh.hosts;
  std::erase(counts, 0);
  std::ranges::sort(counts);
  const std::uint32_t median = counts.empty() ? 0 : counts[counts.size() / 2];
  std::vector<SwitchId> leaves;
  for (SwitchId node = 0; node < mesh.size(); ++node) {
    if (2 * mesh.hosts[node] >= median) leaves.push_back(node);
  }
  return leaves;
}

/// A switch that no leaf reaches has level 0.
std::vector<std::uint32_t> distances(const Mesh& mesh, std::vector<SwitchId> queue) {
  std::vector<std::uint32_t> distance(mesh.size());
  std::vector<char> reached(mesh.size());
  for (const SwitchId node : queue) reached[node] = 1;
  for (std::size_t i = 0; i < queue.size(); ++i) {
    for (const LinkId link : mesh.links(queue[i])) {
      const SwitchId peer = mesh.peer[link];
      if (reached[peer]) continue;
      reached[peer] = 1;
      distance[peer] = distance[queue[i]] + 1;
      queue.push_back(peer);
    }
  }
  return distance;
}

void add_empty_leaves(const Mesh& mesh, const std::vector<std::uint32_t>& level,
                      std::vector<SwitchId>& leaves) {
  std::vector<std::vector<SwitchId>> leaves_below(mesh.size());
  for (const SwitchId leaf : leaves) {
    for (const SwitchId above : mesh.neighbours(leaf)) leaves_below[above].push_back(leaf);
  }
  std::vector<std::size_t> shared(mesh.size());
  for (SwitchId node = 0; node < mesh.size(); ++node) {
    if (level[node] != 2) continue;
    const std::vector<SwitchId> neighbours = mesh.neighbours(node);
    std::size_t most = 0;
    for (const SwitchId neighbour : neighbours) {
      for (const SwitchId leaf : leaves_below[neighbour]) most = std::max(most, ++shared[leaf]);
    }
    for (const SwitchId neighbour : neighbours) {
      for (const SwitchId leaf : leaves_below[neighbour]) shared[leaf] = 0;
    }
    if (2 * most > neighbours.size()) leaves.push_back(node);
  }
}

std::vector<SwitchId> groups(const Mesh& mesh, const std::vector<std::uint32_t>& level) {
  std::vector<std::vector<SwitchId>> tiers;
  for (SwitchId node = 0; node < mesh.size(); ++node) {
    if (level[node] >= tiers.size()) tiers.resize(level[node] + std::size_t{1});
    tiers[level[node]].push_back(node);
  }
  std::vector<SwitchId> group(mesh.size());
  DisjointSets parts(mesh.size());
  for (; !tiers.empty(); tiers.pop_back()) {
    for (const SwitchId node : tiers.back()) {
      for (const LinkId link : mesh.links(node)) {
        if (level[mesh.peer[link]] >= level[node]) parts.join(node, mesh.peer[link]);
      }
    }
    for (const SwitchId node : tiers.back()) group[node] = parts.find(node);
  }
  return group;
}

}  // namespace

Levels::Levels(const Mesh& mesh) {
  std::vector<SwitchId> leaves = populated_leaves(mesh);
  add_empty_leaves(mesh, distances(mesh, leaves), leaves);
  level = distances(mesh, leaves);
  group = groups(mesh, level);
}

}  // namespace weft::routing
