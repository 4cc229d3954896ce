#pragma once

#include "sm/facilities.h"

namespace weft::sm {

/// Tells people of traps, in the log and as events, at a bounded rate. What is left out is counted, and the
/// count follows when the period ends.
class TrapLog {
 public:
  explicit TrapLog(const Facilities& sm) : sm_(sm), period_(sm.scheduler, [this] { end_period(); }) {}

  void note(const mad::Notice& notice);

 private:
  struct Tally {
    mad::Notice notice;
    std::uint64_t count = 0;
  };

  void tell(const mad::Notice& notice, std::uint64_t suppressed);
  void end_period();

  const Facilities& sm_;
  std::map<std::tuple<Lid, bool, unsigned>, Tally> tallies_;
  std::uint64_t traps_ = 0;
  Timer period_;
};

}  // namespace weft::sm
