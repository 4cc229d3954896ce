#include "sm/routing/write_planner.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sm/routing/slab_view.h"

namespace weft::routing {
namespace {

struct Write {
  SwitchId node = 0;
  std::uint16_t block = 0;
  fabric::LftBlock ports{};
};

/// `ports`, but with the `masked` entries of `other`.
fabric::LftBlock blend(fabric::LftBlock ports, const fabric::LftBlock& other, EntryMask masked) {
  for (std::size_t entry = 0; entry < ports.size(); ++entry) {
    if (masked >> entry & 1) ports[entry] = other[entry];
  }
  return ports;
}

/// Spreads each switch's writes evenly over the wave, since a switch takes only a few at a time.
std::vector<BlockWrite> interleave(const std::vector<Write>& writes, std::span<const Guid> guids) {
  std::vector<std::size_t> total(guids.size());
  std::size_t rounds = 0;
  for (const Write& write : writes) rounds = std::max(rounds, ++total[write.node]);

  std::vector<std::size_t> seen(guids.size());
  std::vector<std::size_t> round_of;
  round_of.reserve(writes.size());
  std::vector<std::size_t> start(rounds + 1);
  for (const Write& write : writes) {
    // The offset keeps the switches that have few writes from all coming first.
    round_of.push_back((seen[write.node]++ * rounds + write.node % rounds) / total[write.node]);
    ++start[round_of.back() + 1];
  }
  std::partial_sum(start.begin(), start.end(), start.begin());

  std::vector<BlockWrite> ordered(writes.size());
  for (std::size_t i = 0; i < writes.size(); ++i) {
    ordered[start[round_of[i]]++] = {guids[writes[i].node], writes[i].block, writes[i].ports};
  }
  return ordered;
}

/// The switches whose block of one index may differ from the router's.
struct Backlog {
  void add(SwitchId node) {
    nodes.push_back(node);
    audited = false;
  }

  /// Drops the switches that have what is wanted.
  void prune(SlabView& view, const Cabling& cabling) {
    if (!std::ranges::is_sorted(nodes)) std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    std::erase_if(nodes, [&](SwitchId node) {
      return !cabling.present(node) || (view.certain(node) && view.acknowledged(node) == view.wanted(node));
    });
    if (nodes.empty()) nodes.shrink_to_fit();
  }

  std::vector<SwitchId> nodes;
  /// What the switches may hold is known to obey the rank rule. The router's tables do, so any breach
  /// involves one of `nodes`.
  bool audited = false;
};

enum class Breaches : std::uint8_t { kNone, kWithdrawn, kOutOfReach };

/// Adds the writes that end the slab's breaches.
Breaches withdraw_breaches(SlabView& view, std::uint16_t index, Backlog& backlog,
                           std::vector<Write>& writes) {
  std::vector<SlabView::Breach> breaches;
  for (const SwitchId node : backlog.nodes) view.find_breaches(node, breaches);
  std::map<SwitchId, EntryMask> withdrawn;
  for (const auto& breach : breaches) {
    // Withdrawing before the turn stops only the traffic that takes it.
    const SwitchId node = view.writable(breach.from) ? breach.from : breach.via;
    if (!view.writable(node)) return Breaches::kOutOfReach;
    withdrawn[node] |= breach.entries;
  }
  for (const auto& [node, entries] : withdrawn) {
    writes.push_back({node, index, blend(view.acknowledged(node), fabric::kEmptyBlock, entries)});
    backlog.add(node);
  }
  return breaches.empty() ? Breaches::kNone : Breaches::kWithdrawn;
}

/// Adds the blocks that can be written whole or, if there is none, the parts that can be written.
/// Wanted entries agree with each other, so each needs checking only against what is held.
void advance(SlabView& view, std::uint16_t index, const Backlog& backlog, std::size_t limit,
             std::vector<Write>& writes) {
  const std::size_t before = writes.size();
  std::vector<Write> parts;
  for (const SwitchId node : backlog.nodes) {
    if (writes.size() >= limit) return;
    if (!view.writable(node)) continue;
    const fabric::LftBlock wanted = view.wanted(node);
    const EntryMask blocked = view.blocked(node, wanted);
    if (blocked == 0) {
      writes.push_back({node, index, wanted});
    } else if (writes.size() == before) {
      const fabric::LftBlock part = blend(wanted, view.acknowledged(node), blocked);
      if (part != view.acknowledged(node) || !view.certain(node)) parts.push_back({node, index, part});
    }
  }
  if (writes.size() == before) writes.insert(writes.end(), parts.begin(), parts.end());
}

}  // namespace

struct WritePlanner::State {
  void take_in_notes(const Routing& routing);
  bool audit(SlabView& view, const Cabling& cabling, std::size_t limit, std::vector<Write>& writes);

  /// By block index.
  std::vector<Backlog> backlogs;
  SlabView::Doubts doubts;
  std::vector<Guid> guids;
  bool rejected = false;

  /// Since the last wave.
  bool afresh = false;
  std::vector<BlockRef> noted_blocks;
  std::vector<Guid> noted_switches;
};

void WritePlanner::State::take_in_notes(const Routing& routing) {
  if (std::exchange(afresh, false)) backlogs.clear();
  const std::size_t covered = backlogs.size();
  for (const BlockRef& ref : std::exchange(noted_blocks, {})) {
    const SwitchId node = routing.cabling.find(ref.switch_guid);
    if (node != kNoSwitch && ref.block < covered) backlogs[ref.block].add(node);
  }
  for (const Guid guid : std::exchange(noted_switches, {})) {
    const SwitchId node = routing.cabling.find(guid);
    if (node == kNoSwitch) continue;
    for (Backlog& backlog : backlogs) backlog.add(node);
  }
  backlogs.resize(routing.table.block_count());
  for (std::size_t index = covered; index < backlogs.size(); ++index) {
    backlogs[index].nodes.resize(routing.cabling.size());
    std::iota(backlogs[index].nodes.begin(), backlogs[index].nodes.end(), 0);
  }
}

/// Returns whether any breach remains. A credit loop can span LIDs, so one breach holds up all slabs.
bool WritePlanner::State::audit(SlabView& view, const Cabling& cabling, std::size_t limit,
                                std::vector<Write>& writes) {
  bool breached = false;
  for (std::size_t index = 0; index < backlogs.size() && writes.size() < limit; ++index) {
    Backlog& backlog = backlogs[index];
    if (backlog.audited || backlog.nodes.empty()) continue;
    view.select(static_cast<std::uint16_t>(index));
    backlog.prune(view, cabling);
    const Breaches breaches = withdraw_breaches(view, static_cast<std::uint16_t>(index), backlog, writes);
    if (breaches == Breaches::kOutOfReach) {
      // Nothing could take the place of the other routes, so they are better left working.
      writes.clear();
      return true;
    }
    backlog.audited = breaches == Breaches::kNone;
    breached |= !backlog.audited;
  }
  return breached;
}

WritePlanner::WritePlanner() : state_(std::make_unique<State>()) {}
WritePlanner::WritePlanner(WritePlanner&&) noexcept = default;
WritePlanner& WritePlanner::operator=(WritePlanner&&) noexcept = default;
WritePlanner::~WritePlanner() = default;

void WritePlanner::note(const Outcome& outcome) {
  state_->rejected = !outcome.rejection.empty();
  state_->afresh |= outcome.afresh || state_->rejected;
  state_->noted_blocks.insert(state_->noted_blocks.end(), outcome.changed.begin(), outcome.changed.end());
  // Ranks may have changed, or a cable may have become active under old entries.
  for (Backlog& backlog : state_->backlogs) backlog.audited = false;
}

void WritePlanner::recheck(Guid switch_guid) { state_->noted_switches.push_back(switch_guid); }

void WritePlanner::lost(const BlockWrite& write) {
  auto& contents = state_->doubts[{write.switch_guid, write.block}];
  if (std::ranges::find(contents, write.ports) == contents.end()) contents.push_back(write.ports);
  state_->noted_blocks.push_back({write.switch_guid, write.block});
}

void WritePlanner::acknowledged(const BlockWrite& write) {
  state_->doubts.erase({write.switch_guid, write.block});
}

Wave WritePlanner::next(const Router& router, const Lookup& lookup, std::size_t limit) {
  State& state = *state_;
  const Routing& routing = router.routing();
  state.guids.assign(routing.table.rows().begin(), routing.table.rows().end());
  state.take_in_notes(routing);
  if (state.rejected) return {};

  SlabView view(routing, lookup, state.doubts);
  std::vector<Write> writes;
  const bool breached = state.audit(view, routing.cabling, limit, writes);
  for (std::size_t index = 0; !breached && index < state.backlogs.size() && writes.size() < limit; ++index) {
    Backlog& backlog = state.backlogs[index];
    if (backlog.nodes.empty()) continue;
    view.select(static_cast<std::uint16_t>(index));
    backlog.prune(view, routing.cabling);
    advance(view, static_cast<std::uint16_t>(index), backlog, limit, writes);
  }
  writes.resize(std::min(writes.size(), limit));
  return {.writes = interleave(writes, state.guids), .drain = breached && !writes.empty()};
}

std::vector<Guid> WritePlanner::unfinished() const {
  std::vector<char> behind(state_->guids.size(), static_cast<char>(state_->rejected));
  for (const Backlog& backlog : state_->backlogs) {
    for (const SwitchId node : backlog.nodes) behind[node] = 1;
  }
  std::vector<Guid> guids;
  for (SwitchId node = 0; node < behind.size(); ++node) {
    if (behind[node]) guids.push_back(state_->guids[node]);
  }
  return guids;
}

}  // namespace weft::routing
