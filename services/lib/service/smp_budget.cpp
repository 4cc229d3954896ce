#include "lib/service/smp_budget.h"

#include "lib/bus/messages.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

/// A pause between two steps of one job is not worth telling.
constexpr Duration kIdleAfter = 2ms;
constexpr Duration kRenewal = 1s;

}  // namespace

SmpBudget::SmpBudget(const Context& context, std::string service)
    : context_(context),
      service_(std::move(service)),
      announcement_(context.scheduler, [this] { announce(); }),
      other_fell_silent_(context.scheduler, [this] { share(false); }) {
  context_.engine.watch_activity([this](bool busy) { on_activity(busy); });
  context_.bus.subscribe(bus::topic::kSmpActivity, [this](Guid, const bus::Message& message) {
    const auto activity = bus::decode<bus::SmpActivity>(message.payload);
    if (activity && activity->service != service_) share(activity->busy);
    return activity.has_value();
  });
}

void SmpBudget::on_activity(bool busy) {
  busy_ = busy;
  if (busy && !announced_busy_) {
    announce();
  } else {
    announcement_.start_within(busy ? kRenewal : kIdleAfter);
  }
}

void SmpBudget::announce() {
  announced_busy_ = busy_;
  context_.bus.publish(bus::topic::kSmpActivity, bus::encode(bus::SmpActivity{service_, busy_}));
  if (busy_) announcement_.start(kRenewal);
}

void SmpBudget::share(bool other_is_busy) {
  const unsigned budget = context_.engine.limits().max_outstanding;
  context_.engine.set_ceiling(other_is_busy ? budget / 2 : budget);
  if (other_is_busy) other_fell_silent_.start(3 * kRenewal);
}

}  // namespace weft
