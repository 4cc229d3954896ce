#include "support/virtual_scheduler.h"

#include <stdexcept>

namespace weft::test {
namespace {

class VirtualWorker final : public Worker {
 public:
  explicit VirtualWorker(VirtualScheduler& scheduler) : scheduler_(scheduler), agenda_(scheduler) {}

  void run(Task work, Task done) override {
    free_at_ = std::max(free_at_, scheduler_.now()) + scheduler_.work_time();
    agenda_.after(free_at_ - scheduler_.now(), [work = std::move(work), done = std::move(done)] {
      work();
      if (done) done();
    });
  }

 private:
  VirtualScheduler& scheduler_;
  Agenda agenda_;
  Time free_at_;
};

}  // namespace

WallTime VirtualScheduler::wall_time() const {
  constexpr std::chrono::sys_days kFirstDay = std::chrono::year(2030) / 1 / 1;
  return kFirstDay + now_.time_since_epoch();
}

std::unique_ptr<Worker> VirtualScheduler::make_worker() { return std::make_unique<VirtualWorker>(*this); }

bool VirtualScheduler::step(Time limit) {
  constexpr unsigned kSpinning = 10'000'000;
  const std::optional<Time> due = next_due();
  if (!due || *due > limit) {
    now_ = limit;
    return false;
  }
  if (*due > now_) {
    now_ = *due;
    steps_at_this_time_ = 0;
  }
  if (++steps_at_this_time_ == kSpinning) throw std::logic_error("timers keep firing and no time passes");
  return fire_next(now_);
}

void VirtualScheduler::run_for(Duration time) {
  const Time end = now_ + time;
  while (step(end)) {
  }
}

bool VirtualScheduler::run_until(const std::function<bool()>& condition, Duration limit) {
  const Time end = now_ + limit;
  while (!condition()) {
    if (!step(end)) return condition();
  }
  return true;
}

void Agenda::after(Duration delay, Task task) {
  tasks_.emplace(scheduler_.now() + delay, std::move(task));
  timer_.start_within(delay);
}

void Agenda::run_first() {
  const auto first = tasks_.extract(tasks_.begin());
  if (!tasks_.empty()) timer_.start(tasks_.begin()->first - scheduler_.now());
  first.mapped()();
}

}  // namespace weft::test
