#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "routing/plant.h"
#include "sm/routing/router.h"

// Judges tables by following packets and searching for cycles of channels. It knows nothing of ranks.
namespace weft::routing::test {

/// Out ports by switch and LID.
using Tables = std::map<Guid, std::vector<std::uint8_t>>;
using Channel = std::pair<Guid, PortNum>;

Tables tables_of(const Router& router, const Specs& specs);

/// What is wrong with the tables over all cables, or nothing: a LID that some switch does not reach, or a
/// loop.
std::string find_fault(const Specs& specs, const Tables& tables);

/// A forwarding or credit loop over the active cables, if each entry may come from any of the `versions`.
std::string find_loop(const Specs& specs, const std::vector<const Tables*>& versions);

/// The host pairs on each channel that has any.
std::map<Channel, std::uint64_t> channel_loads(const Specs& specs, const Tables& tables);
std::uint64_t max_load(const Specs& specs, const Tables& tables);

/// Routes from a switch to a LID that arrive over active cables under `before`.
struct WorkingRoutes {
  /// Those between hosts that take another way under `after`.
  std::size_t moved = 0;
  /// Those of any kind that do not arrive so under `after`.
  std::size_t stranded = 0;
};
WorkingRoutes compare_routes(const Specs& specs, const Tables& before, const Tables& after);

std::vector<std::pair<Guid, std::size_t>> differing_blocks(const Tables& before, const Tables& after);

/// A flow's mean share of its most crowded channel, over all shifts of the hosts in the plant's order.
double shift_bandwidth(const Plant& plant, const Tables& tables);

}  // namespace weft::routing::test
