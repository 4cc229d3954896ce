#include "sm/routing/candidates.h"

namespace weft::routing {
namespace {

constexpr std::uint32_t kUnreached = std::numeric_limits<std::uint32_t>::max() - 1;

}  // namespace

Candidates::Candidates(const Mesh& mesh, std::span<const std::uint32_t> ranks)
    : mesh_(&mesh), states_(mesh.size()), order_(mesh.size()), links_(mesh.peer.size()) {
  for (SwitchId node = 0; node < mesh.size(); ++node)
    states_[node] = {.rank = ranks[node], .first = mesh.first[node]};
}

void Candidates::aim_at(SwitchId target) {
  for (State& state : states_) {
    state.distance = kUnreached;
    state.count = 0;
    state.outward_only = true;
  }
  states_[target].distance = 0;
  order_[0] = target;
  reached_ = 1;
  for (std::size_t done = 0; done < reached_ && reached_ < order_.size();) {
    for (const std::size_t round_end = reached_; done < round_end; ++done) offer_to_neighbours(order_[done]);
  }
}

void Candidates::offer_to_neighbours(SwitchId node) {
  const State here = states_[node];
  const SwitchId* const peers = mesh_->peer.data();
  const LinkId* const reverse = mesh_->reverse.data();
  State* const states = states_.data();
  for (const LinkId link : mesh_->links(node)) {
    State& there = states[peers[link]];
    if (there.distance <= here.distance) continue;
    const bool inward = here.rank < there.rank;
    if (!inward && !here.outward_only) continue;
    if (there.count == 0) {
      there.distance = here.distance + 1;
      order_[reached_++] = peers[link];
    }
    if (inward) there.outward_only = false;
    links_[there.first + there.count++] = reverse[link];
  }
}

}  // namespace weft::routing
