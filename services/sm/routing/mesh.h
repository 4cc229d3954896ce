#pragma once

#include <cstdint>
#include <limits>
#include <ranges>
#include <vector>

#include "sm/routing/network.h"

namespace weft::routing {

using LinkId = std::uint32_t;
inline constexpr LinkId kNoLink = std::numeric_limits<LinkId>::max();

/// A network's links in flat arrays, for work that visits them all many times. A switch's links are
/// consecutive and in port order.
struct Mesh {
  explicit Mesh(const Network& network);

  [[nodiscard]] SwitchId size() const { return static_cast<SwitchId>(hosts.size()); }
  [[nodiscard]] auto links(SwitchId node) const { return std::views::iota(first[node], first[node + 1]); }
  /// Each once, in order.
  [[nodiscard]] std::vector<SwitchId> neighbours(SwitchId node) const;

  /// By switch; `first` has one more element.
  std::vector<LinkId> first;
  std::vector<std::uint32_t> hosts;

  /// By link.
  std::vector<SwitchId> peer;
  std::vector<LinkId> reverse;
  std::vector<Port> port;
  std::vector<std::uint16_t> weight;
};

}  // namespace weft::routing
