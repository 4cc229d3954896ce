#include "sm/flap_damper.h"

#include <utility>

#include "lib/fabric/names.h"

namespace weft::sm {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kDropsToHold = 3;
constexpr Duration kDropWindow = 1min;
constexpr Duration kProbation = 10min;
constexpr unsigned kMaxDoublings = 6;

}  // namespace

FlapDamper::FlapDamper(const Facilities& sm, std::function<void(fabric::Place)> on_change)
    : sm_(sm), on_change_(std::move(on_change)), next_expiry_(sm.scheduler, [this] { expire(); }) {}

void FlapDamper::note_drop(const fabric::LinkSummary& link) {
  if (sm_.config.sm.flap_hold == Duration::zero()) return;
  const Time now = sm_.scheduler.now();
  History& history = cables_[link.a.place()];
  if (history.far_end != link.b.place()) history = {.far_end = link.b.place()};
  history.drops.push_back(now);
  while (history.drops.size() > kDropsToHold || now - history.drops.front() > kDropWindow) {
    history.drops.pop_front();
  }
  const bool hold = history.holds > 0 || history.drops.size() == kDropsToHold;
  const Duration lasts =
      hold ? sm_.config.sm.flap_hold * (1U << std::min(history.holds++, kMaxDoublings)) : kDropWindow;
  history.until = now + lasts;
  next_expiry_.start_within(lasts);
  if (hold && !std::exchange(history.held, true)) {
    log::warning("{}", explain(link.a.place(), history).message);
    on_change_(link.a.place());
  }
}

bool FlapDamper::holds(fabric::PortRef end) const {
  if (cables_.empty()) return false;
  const fabric::PortRef leader = leads_link(end) ? end : end.far_end();
  const auto found = cables_.find(leader.place());
  return found != cables_.end() && found->second.held && found->second.far_end == leader.far_end().place();
}

void FlapDamper::expire() {
  const Time now = sm_.scheduler.now();
  std::erase_if(cables_, [&](const auto& cable) { return !cable.second.held && cable.second.until <= now; });
  for (auto& [place, history] : cables_) {
    if (history.until <= now) {
      history.held = false;
      history.until = now + kProbation;
      on_change_(place);
    }
    next_expiry_.start_within(history.until - now);
  }
}

bus::Reason FlapDamper::explain(fabric::Place place, const History& history) const {
  return {"link_flapping",
          fmt::format("The cable from {} to {} keeps going down. Until it has stayed up for a while, routes "
                      "use it only where it is the only way. Reseat or replace it.",
                      describe(sm_.topology, place), describe(sm_.topology, history.far_end)),
          {place, history.far_end}};
}

void FlapDamper::add_reasons(Reasons& reasons) const {
  for (const auto& [place, history] : cables_) {
    if (history.held) reasons.push_back(explain(place, history));
  }
}

}  // namespace weft::sm
