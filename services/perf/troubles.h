#pragma once

#include "lib/bus/messages.h"
#include "perf/poller.h"

namespace weft::perf {

/// A reason for each of the first few agents in trouble, and one for all the rest.
std::vector<bus::Reason> explain(const fabric::Topology& topology, const Poller::Troubles& troubles);

/// Logs how many agents are in trouble when that changes, but at most once a minute.
class TroubleLog {
 public:
  void update(Time now, const fabric::Topology& topology, const Poller::Troubles& troubles);

 private:
  std::size_t logged_count_ = 0;
  std::optional<Time> logged_at_;
};

}  // namespace weft::perf
