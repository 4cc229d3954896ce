#pragma once

#include <span>

#include "sm/routing/history.h"
#include "sm/routing/network.h"

namespace weft::routing {

/// Whether the switch is present and has no lower-ranked neighbour, which only one may.
bool is_bottom(const Network& network, std::span<const std::uint32_t> ranks, SwitchId node);

/// A ranking with one bottom in which few cables change their direction. A part that has lost its way
/// inward is hung from the switch that is next to its lowest rank.
History::Ranks mend_ranks(const Network& network, std::span<const std::uint32_t> ranks);

/// The same order, but with the `last` switches after all others.
History::Ranks rank_last(std::span<const std::uint32_t> ranks, std::span<const SwitchId> last);

/// Ranks the shunned switches last, but for those that others depend on. Whatever such a switch holds is
/// then an inward hop, so that no write elsewhere has to wait for it. They keep the order that they have
/// in `present`.
History::Ranks rank_shunned_last(const Cabling& cabling, const Network& network, History::Ranks ranks,
                                 std::span<const std::uint32_t> present);

/// The oldest remembered ranking that holds again; the history then forgets the later ones. Failing
/// that, the oldest, mended.
History::Ranks recall_ranks(const Network& network, History& history);

}  // namespace weft::routing
