#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sm/routing/column.h"

namespace weft::routing {

/// Finds new ways for the switches whose route runs into a missing entry, and touches no other.
///
/// It always can. The lowest-ranked switch that has a route goes outward only, so its lower neighbour may
/// join it, and so on down to rank 0; every other switch may then go inward.
class Detours {
 public:
  explicit Detours(const Network& network) : network_(network), states_(network.nodes.size()) {}

  /// `gaps` are all the switches without an entry, each once. A `thrifty` repair prefers a long way to
  /// a write.
  void reroute(Column& column, std::vector<SwitchId> gaps, bool thrifty);

 private:
  struct State {
    std::uint32_t round = 0;
    std::uint64_t length = 0;
    /// Its length and `outward_only` are final.
    bool settled = false;
    bool outward_only = false;
    bool stale = false;
    std::int64_t senders = 0;
  };

  bool patch(Column& column, SwitchId gap) const;
  void cut_off(Column& column, std::span<const SwitchId> gaps);
  void measure(const Column& column, bool thrifty);
  void settle(const Column& column, SwitchId node, bool thrifty);
  void choose(Column& column);
  void relieve(Column& column, SwitchId node);

  const State& state(const Column& column, SwitchId node);
  /// Of the shortest route that starts with this link, as far as known.
  std::uint64_t length_by(const Column& column, SwitchId node, const Link& link);
  /// Leaves in `options_` the ports by which the switch's route is shortest.
  void list_options(const Column& column, SwitchId node);
  [[nodiscard]] Port least_strained(const Column& column, SwitchId node, std::int64_t senders) const;

  const Network& network_;
  std::vector<State> states_;
  std::uint32_t round_ = 0;
  /// The switches that are cut off: each after its old next hop, and then nearest first.
  std::vector<SwitchId> region_;
  std::vector<Port> options_;
};

}  // namespace weft::routing
