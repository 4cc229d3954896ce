#include "sm/routing/home_paths.h"

#include <tuple>
#include <utility>

namespace weft::routing {

HomePaths::HomePaths(const Mesh& mesh, const Levels& levels, std::vector<std::uint16_t> homes)
    : mesh_(mesh),
      levels_(levels),
      homes_(std::move(homes)),
      link_taken_at_(homes_.size()),
      group_entered_at_(mesh.size()) {
  // The order of earlier climbs is not kept: a group that has more of them counts as entered later.
  for (LinkId link = 0; link < homes_.size(); ++link) {
    group_entered_at_[levels.group[mesh.peer[link]]] += homes_[link];
    clock_ += homes_[link];
  }
}

std::vector<LinkId> HomePaths::climb(SwitchId from) {
  std::vector<LinkId> path;
  for (LinkId link = best_uplink(from); link != kNoLink; link = best_uplink(mesh_.peer[link])) {
    path.push_back(link);
    ++homes_[link];
    link_taken_at_[link] = group_entered_at_[levels_.group[mesh_.peer[link]]] = ++clock_;
  }
  return path;
}

LinkId HomePaths::best_uplink(SwitchId node) const {
  const auto key = [this](LinkId link) {
    // Judged half-way through taking it, so that shares are rounded to the nearest.
    return std::tuple((2U * homes_[link] + 1) * mesh_.weight[link],
                      group_entered_at_[levels_.group[mesh_.peer[link]]], link_taken_at_[link]);
  };
  LinkId best = kNoLink;
  for (const LinkId link : mesh_.links(node)) {
    if (levels_.level[mesh_.peer[link]] <= levels_.level[node]) continue;
    if (best == kNoLink || key(link) < key(best)) best = link;
  }
  return best;
}

}  // namespace weft::routing
