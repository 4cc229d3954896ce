#pragma once

#include <memory_resource>
#include <unordered_map>

#include "kernel/send.h"
#include "kernel/stats.h"

namespace sim {

// The requests of one port that await a response.
class Requests {
 public:
  Requests(Slot& slot, Stats& stats) : slot_(slot), stats_(stats) {}

  // Starts the timer. False if the agent already has this TID in flight.
  bool add(const Send& request, Time now);
  // The request that `response` answers, until remove().
  const Send* find(const Mad& response) const;
  void remove(const Mad& response) { waiting_.erase(key_of(response)); }
  void cancel(const Agent& agent);

  // Resends what is due, or reports its time-out.
  void expire(Time now);
  Time next_deadline() const { return waiting_.empty() ? kNever : earliest_; }

 private:
  struct Waiting {
    Send request;
    Time deadline;
    uint32_t resends = 0;
  };

  static uint64_t key_of(const Mad& mad);
  bool resend(Waiting& waiting, Time now);

  Slot& slot_;
  Stats& stats_;
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::unordered_map<uint64_t, Waiting> waiting_{&pool_};
  // No deadline is earlier. Nearly all requests are answered, so one scan each time-out beats a heap.
  Time earliest_ = kNever;
};

}  // namespace sim
