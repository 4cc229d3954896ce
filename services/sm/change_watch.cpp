#include "sm/change_watch.h"

#include <utility>

namespace weft::sm {
namespace {

using namespace std::chrono_literals;

constexpr unsigned kFreeStreak = 8;
constexpr Duration kCalmSpell = 3s;
/// A real fault may be among a storm's traps. A bit that stays set without a trap is more likely stuck.
constexpr Duration kPauseAfterTrap = 50ms;
constexpr Duration kPauseAfterBit = 2s;
constexpr Duration kStall = 10ms;
/// One probe may be waiting for a silent host while the next finds a lost cable.
constexpr std::size_t kMaxProbesOfANode = 3;

}  // namespace

ChangeWatch::ChangeWatch(const Facilities& sm, SwitchWriter& switches)
    : sm_(sm),
      switches_(switches),
      pause_over_(sm.scheduler, sm.wake),
      stalled_(sm.scheduler, [this] { probe_stalled(); }) {}

void ChangeWatch::note(Guid node, Sign sign) {
  Case& entry = cases_[node];
  // That reading is from before the clearing, or else the probe after it will see the bit too.
  if (entry.clearing && sign <= Sign::kBit) return;
  entry.sign = std::max(entry.sign.value_or(sign), sign);
  entry.clear_bit |= sign != Sign::kLocalChange;
  due_.insert(node);
  sm_.wake();
}

bool ChangeWatch::pending(Guid node) const {
  if (due_.empty() && clearing_ == 0) return false;
  const auto found = cases_.find(node);
  return found != cases_.end() && (found->second.sign || found->second.clearing);
}

void ChangeWatch::advance() {
  const Time now = sm_.scheduler.now();
  for (const Guid guid : std::exchange(due_, {})) {
    Case& entry = cases_.at(guid);
    const fabric::Node* node = sm_.topology.find(guid);
    if (node == nullptr && !entry.clearing) {
      cases_.erase(guid);
      continue;
    }
    if (now - entry.last > kCalmSpell) entry.streak = 0;
    const Time ready = entry.last + (entry.sign > Sign::kBit ? kPauseAfterTrap : kPauseAfterBit);
    const bool paused = entry.streak >= kFreeStreak && now < ready;
    if (paused) pause_over_.start_within(ready - now);
    if (paused || entry.clearing || sm_.probes.pending(guid) >= kMaxProbesOfANode) {
      due_.insert(guid);
    } else {
      follow_up(*node, entry);
    }
  }
}

void ChangeWatch::follow_up(const fabric::Node& node, Case& entry) {
  const Guid guid = node.guid;
  const Sign sign = std::exchange(entry.sign, std::nullopt).value_or(Sign::kBit);
  ++entry.streak;
  entry.last = sm_.scheduler.now();
  if (!std::exchange(entry.clear_bit, false) || !node.is_switch()) {
    sm_.probes.read(guid);
    return;
  }
  entry.clearing = true;
  ++clearing_;
  if (sign == Sign::kLinkTrap) {
    awaited_.insert(guid);
    stalled_.start_within(kStall);
  }
  // If the clearing fails, the probe is how discovery learns that the switch may be gone.
  switches_.clear_change_bit(guid, sign > Sign::kBit, [this, guid, sign](const mad::Reply& reply) {
    cases_.at(guid).clearing = false;
    awaited_.erase(guid);
    if (awaited_.empty()) stalled_.stop();
    probe(guid, reply.ok() ? sign : Sign::kBit);
    if (--clearing_ == 0 || due_.contains(guid)) sm_.wake();
  });
}

/// The route to the switch may cross the very cable that it reports. discovery finds that out, and another.
void ChangeWatch::probe_stalled() {
  for (const Guid guid : std::exchange(awaited_, {})) sm_.probes.read({guid, kManagementPort});
}

void ChangeWatch::probe(Guid guid, Sign sign) {
  const fabric::Node* node = sm_.topology.find(guid);
  if (node == nullptr) return;
  std::vector<PortNum> ports;
  for (std::size_t number = 1; sign == Sign::kBitAtStart && number < node->ports.size(); ++number) {
    if (node->ports[number].info.state() != mad::PortState::kInit) ports.push_back(port_num(number));
  }
  if (sign != Sign::kBitAtStart || !ports.empty()) sm_.probes.read(guid, std::move(ports));
}

}  // namespace weft::sm
