#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sm/routing/column.h"

namespace weft::routing {

/// Puts displaced routes back, each as it was at the earliest time for which its whole way is open again.
class Restorer {
 public:
  explicit Restorer(const Network& network);

  /// Drops from `layers` what it puts back, and adds the switches that change to `changed`: a neighbour
  /// may now make a banned turn into them. Only the route of a switch that `may_wait` can lead over a
  /// cable that is not active.
  void restore(Column& column, History::Layers& layers, std::span<const char> may_wait,
               std::vector<SwitchId>& changed);

 private:
  /// Leaves the switches of the route in `route_`.
  bool trace(const Column& column, SwitchId start, Epoch epoch, bool may_wait);

  const Network& network_;
  /// By switch.
  std::vector<Port> past_;
  std::vector<std::uint32_t> restored_in_;
  std::uint32_t round_ = 0;
  std::vector<SwitchId> route_;
};

}  // namespace weft::routing
