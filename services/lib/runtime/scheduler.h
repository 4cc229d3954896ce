#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "lib/runtime/time.h"

namespace weft {

using Task = std::function<void()>;
class Timer;

/// Runs long work away from the scheduler's thread, one piece at a time and in order.
/// Destroying it waits for the piece under way, and no `done` runs after that.
class Worker {
 public:
  virtual ~Worker() = default;
  /// `done` runs on the scheduler's thread once `work` has ended.
  virtual void run(Task work, Task done) = 0;
};

/// A service's clock and its one thread of control. Tests pass a virtual one.
class Scheduler {
 public:
  virtual ~Scheduler() = default;
  [[nodiscard]] virtual Time now() const = 0;
  [[nodiscard]] virtual WallTime wall_time() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Worker> make_worker() = 0;

 protected:
  [[nodiscard]] std::optional<Time> next_due() const;
  /// Fires the earliest timer, if it is due by `limit`.
  bool fire_next(Time limit);

 private:
  friend class Timer;
  std::multimap<Time, Timer*> timers_;
};

/// Calls its task once for each start. Timers that are due together fire in the order of their starts.
/// The task must not destroy its own timer.
class Timer {
 public:
  Timer(Scheduler& scheduler, Task task) : scheduler_(scheduler), task_(std::move(task)) {}
  ~Timer() { stop(); }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  void start(Duration delay);
  /// Starts it, unless it would fire sooner anyway.
  void start_within(Duration delay);
  void stop();
  [[nodiscard]] bool running() const { return entry_.has_value(); }

 private:
  friend class Scheduler;
  Scheduler& scheduler_;
  Task task_;
  std::optional<std::multimap<Time, Timer*>::iterator> entry_;
};

}  // namespace weft
