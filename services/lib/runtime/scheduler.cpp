#include "lib/runtime/scheduler.h"

namespace weft {

std::optional<Time> Scheduler::next_due() const {
  if (timers_.empty()) return std::nullopt;
  return timers_.begin()->first;
}

bool Scheduler::fire_next(Time limit) {
  if (timers_.empty() || timers_.begin()->first > limit) return false;
  Timer& timer = *timers_.begin()->second;
  timer.stop();
  timer.task_();
  return true;
}

void Timer::start(Duration delay) {
  stop();
  entry_ = scheduler_.timers_.emplace(scheduler_.now() + delay, this);
}

void Timer::start_within(Duration delay) {
  if (!entry_ || (*entry_)->first > scheduler_.now() + delay) start(delay);
}

void Timer::stop() {
  if (entry_) scheduler_.timers_.erase(*entry_);
  entry_.reset();
}

}  // namespace weft
