#pragma once

#include <functional>
#include <map>

#include "lib/runtime/scheduler.h"

namespace weft::test {

/// A clock that moves only when it is run, and jumps from one timer to the next.
class VirtualScheduler final : public Scheduler {
 public:
  [[nodiscard]] Time now() const override { return now_; }
  [[nodiscard]] WallTime wall_time() const override;
  /// Its work runs on this thread, `work_time` after its turn has come. Destroying it drops what is left.
  [[nodiscard]] std::unique_ptr<Worker> make_worker() override;

  void run_for(Duration time);
  /// Looks at `condition` after each timer. False if `limit` passed first.
  [[nodiscard]] bool run_until(const std::function<bool()>& condition,
                               Duration limit = std::chrono::seconds(60));

  std::function<Duration()> work_time = [] { return std::chrono::milliseconds(1); };

 private:
  bool step(Time limit);

  Time now_ = Time(std::chrono::hours(1));
  unsigned steps_at_this_time_ = 0;
};

/// Tasks that run once, later, unless the agenda is destroyed first. Those due together run in order.
class Agenda {
 public:
  explicit Agenda(Scheduler& scheduler) : scheduler_(scheduler), timer_(scheduler, [this] { run_first(); }) {}

  void after(Duration delay, Task task);

 private:
  void run_first();

  Scheduler& scheduler_;
  std::multimap<Time, Task> tasks_;
  Timer timer_;
};

}  // namespace weft::test
