#pragma once

#include <cstdint>
#include <optional>

#include "sa/snapshot.h"

namespace weft::sa {

/// What a path can carry, as the codes of a record.
struct PathLimits {
  unsigned mtu = 0;
  unsigned rate = 0;
  /// There is a route back too, and the limits hold for both.
  bool reversible = false;
};

/// Follows the acknowledged tables as a packet would. Nothing if it would not arrive.
std::optional<PathLimits> trace(const Snapshot& snapshot, Endpoint from, Endpoint to);

}  // namespace weft::sa
