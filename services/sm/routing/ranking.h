#pragma once

#include <cstdint>
#include <vector>

#include "sm/routing/levels.h"

namespace weft::routing {

/// Each switch's rank. Rank 0 is the leaf with most ancestors, then fewest hosts, then the lowest number.
/// The next is always a neighbour of a ranked switch: the one of highest level, then with most ranked
/// neighbours, then with the most recently ranked neighbour, then of lowest number.
std::vector<std::uint32_t> rank_switches(const Mesh& mesh, const Levels& levels);

}  // namespace weft::routing
