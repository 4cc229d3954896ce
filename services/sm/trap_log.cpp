#include "sm/trap_log.h"

#include <utility>

#include "lib/fabric/names.h"

namespace weft::sm {
namespace {

constexpr std::chrono::seconds kPeriod{10};
/// In one period. A kind is one trap number from one issuer.
constexpr std::uint64_t kEventsOfAKind = 10;
constexpr std::size_t kMaxKinds = 2000;
constexpr std::uint64_t kLogLines = 20;

}  // namespace

void TrapLog::note(const mad::Notice& notice) {
  if (!period_.running()) period_.start(kPeriod);
  if (++traps_ <= kLogLines) {
    const fabric::PortRef port = sm_.topology.find_lid(notice.issuer);
    log::info("trap {} from {}: {}", notice.number,
              port ? describe(sm_.topology, port.node->guid) : fmt::format("LID {}", raw(notice.issuer)),
              meaning_of(notice));
  }
  const std::tuple kind(notice.issuer, notice.generic, notice.number);
  if (tallies_.size() == kMaxKinds && !tallies_.contains(kind)) return;
  Tally& tally = tallies_.try_emplace(kind, Tally{notice}).first->second;
  if (++tally.count <= kEventsOfAKind) tell(notice, 0);
}

void TrapLog::tell(const mad::Notice& notice, std::uint64_t suppressed) {
  sm_.events.trap(notice, sm_.topology.find_lid(notice.issuer).node, suppressed);
}

void TrapLog::end_period() {
  for (const auto& [kind, tally] : std::exchange(tallies_, {})) {
    if (tally.count > kEventsOfAKind) tell(tally.notice, tally.count - kEventsOfAKind - 1);
  }
  if (const std::uint64_t traps = std::exchange(traps_, 0); traps > kLogLines) {
    log::warning("{} more traps came in {} s", traps - kLogLines, kPeriod.count());
  }
}

}  // namespace weft::sm
