#pragma once

#include <span>
#include <vector>

#include "sm/routing/routing.h"

namespace weft::routing {

struct Repaired {
  /// Some cable changed its direction in the rank order.
  bool reranked = false;
  /// The switches that are new or have returned, in order.
  std::vector<SwitchId> joined;
};

/// Brings the network and the table in line with the cabling and the places, which have taken in the
/// `changed` switches with these `moves`. It leaves the table's edits uncommitted.
Repaired repair(Routing& routing, std::span<const SwitchId> changed, std::span<const Places::Move> moves,
                unsigned threads);

}  // namespace weft::routing
