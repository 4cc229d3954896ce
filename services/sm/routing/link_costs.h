#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

#include "sm/routing/candidates.h"

namespace weft::routing {

using Cost = std::int64_t;

/// Each link's load times its weight, while columns are being balanced.
class LinkCosts {
 public:
  explicit LinkCosts(const Mesh& mesh) : mesh_(mesh), costs_(mesh.peer.size()), passing_(mesh.size()) {}

  [[nodiscard]] Cost operator[](LinkId link) const { return costs_[link]; }
  [[nodiscard]] std::int64_t load(LinkId link) const { return costs_[link] / mesh_.weight[link]; }
  void add(LinkId link, std::int64_t pairs) { costs_[link] += pairs * mesh_.weight[link]; }

  /// Adds (`sign` 1) or removes (-1) the traffic of all hosts to one, which each switch sends by its
  /// `choice`.
  void add_column(const Candidates& candidates, std::span<const LinkId> choice, int sign) {
    for (const SwitchId node : std::views::reverse(candidates.sources())) {
      const std::uint32_t senders = passing_[node] + mesh_.hosts[node];
      if (senders == 0) continue;
      passing_[node] = 0;
      passing_[mesh_.peer[choice[node]]] += senders;
      add(choice[node], std::int64_t{sign} * senders);
    }
    passing_[candidates.target()] = 0;
  }

 private:
  const Mesh& mesh_;
  std::vector<Cost> costs_;
  std::vector<std::uint32_t> passing_;
};

}  // namespace weft::routing
