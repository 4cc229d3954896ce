#include "sm/route_keeper.h"

#include <utility>

#include <thread>

namespace weft::sm {
namespace {

using namespace std::chrono_literals;

/// How long the fabric must have stood still before it is routed afresh, or compared with that.
constexpr Duration kQuiet = 3s;
/// After a power cut hosts may trickle in for many minutes, while the first ones already run jobs.
constexpr Duration kLongestOutgrown = 30s;

routing::Options options_of(const Config::Routing& config) {
  return {
      .weigh_speeds = config.weigh_speeds,
      .auto_rebalance = config.auto_rebalance,
      .threads = config.threads != 0 ? config.threads : std::max(1U, std::thread::hardware_concurrency())};
}

bool same_but_for_activity(routing::SwitchSpec before, const routing::SwitchSpec& after) {
  for (std::size_t i = 0; i < std::min(before.trunks.size(), after.trunks.size()); ++i) {
    before.trunks[i].active = after.trunks[i].active;
  }
  return before == after;
}

}  // namespace

RouteKeeper::RouteKeeper(const Facilities& sm, std::optional<Routes>& routes, Describe describe,
                         OnOutcome on_outcome)
    : sm_(sm),
      describe_(std::move(describe)),
      on_outcome_(std::move(on_outcome)),
      routes_(routes),
      router_((routes ? *routes : routes.emplace(routing::Router(options_of(sm.config.routing)))).router),
      specs_(routes->specs),
      resuming_(!specs_.empty()),
      quiet_(sm.scheduler, [this] { on_quiet(); }),
      next_afresh_(sm.scheduler, [this] { rebalance(); }),
      routing_worker_(sm.scheduler.make_worker()),
      drift_worker_(sm.scheduler.make_worker()) {
  for (const auto& entry : specs_) touch(entry.first);
}

RouteKeeper::~RouteKeeper() {
  routing_worker_.reset();
  // The router may or may not have taken in the last changes.
  if (routing_) routes_.reset();
}

void RouteKeeper::rebalance() {
  afresh_due_ = true;
  sm_.wake();
}

routing::Changes RouteKeeper::collect(bool& only_activated) {
  routing::Changes changes;
  for (const Guid guid : std::exchange(touched_, {})) {
    const fabric::Node* node = sm_.topology.find(guid);
    if (node == nullptr || !node->is_switch()) {
      if (specs_.erase(guid) != 0) changes.removed.push_back(guid);
      continue;
    }
    routing::SwitchSpec spec = describe_(*node);
    routing::SwitchSpec& told = specs_[guid];
    if (spec == told) continue;
    only_activated = only_activated && same_but_for_activity(std::move(told), spec);
    told = spec;
    changes.switches.push_back(std::move(spec));
  }
  only_activated = only_activated && changes.removed.empty();
  return changes;
}

void RouteKeeper::advance() {
  if (routing_) return;
  bool only_activated = true;
  routing::Changes changes = collect(only_activated);
  const bool afresh = std::exchange(afresh_due_, false) && !specs_.empty();
  if (!std::exchange(resuming_, false) && !afresh && changes.switches.empty() && changes.removed.empty())
    return;
  routing_ = true;
  quiet_.stop();
  const auto result = std::make_shared<Result>();
  routing_worker_->run(
      [this, result, afresh, changes = std::move(changes)] {
        result->outcome =
            router_.update(changes, afresh ? routing::Strategy::kAfresh : routing::Strategy::kRepair);
        result->max_link_load = router_.max_link_load();
        result->outgrown = router_.outgrown();
      },
      [this, result, only_activated, began = sm_.scheduler.now()] {
        const auto level = result->outcome.afresh ? log::Level::kInfo : log::Level::kDebug;
        const std::size_t switches = specs_.size();
        const auto took_ms = (sm_.scheduler.now() - began) / 1ms;
        log::write(level, "routed {} switches in {} ms", fmt::make_format_args(switches, took_ms));
        conclude(*result, only_activated);
      });
}

void RouteKeeper::conclude(const Result& result, bool only_activated) {
  const routing::Outcome& outcome = result.outcome;
  routing_ = false;
  ++routings_;
  rejection_ = outcome.rejection;
  if (rejected()) {
    log::error("the new tables failed their check, and the old ones stay: {}", rejection_);
    sm_.events.routing_rejected(rejection_);
    if (sm_.config.discovery.sweep_interval > 0s) next_afresh_.start(sm_.config.discovery.sweep_interval);
  } else {
    outgrown_ = result.outgrown;
    if (outgrown_) next_afresh_.start_within(kLongestOutgrown);
    if (!outgrown_) next_afresh_.stop();
    if (outcome.afresh) {
      status_ = {result.max_link_load, result.max_link_load, 0};
    } else if (!status_ || !only_activated || !outcome.changed.empty()) {
      status_ = {result.max_link_load};
    }
    quiet_.start(kQuiet);
  }
  on_outcome_(outcome);
  sm_.wake();
}

void RouteKeeper::on_quiet() {
  if (outgrown_) {
    log::info("the fabric has outgrown its tables; routing afresh");
    rebalance();
    return;
  }
  if (measuring_ || !status_ || status_->blocks_to_rebalance) return;
  measuring_ = true;
  const auto drift = std::make_shared<routing::Drift>();
  drift_worker_->run([drift, survey = router_.survey()] { *drift = measure_drift(survey); },
                     [this, drift, routings = routings_] {
                       measuring_ = false;
                       if (routings == routings_) {
                         status_ = {drift->max_link_load, drift->fresh_max_link_load, drift->blocks_to_write};
                       } else if (!routing_ && !rejected()) {
                         quiet_.start_within(kQuiet);
                       }
                       sm_.wake();
                     });
}

void RouteKeeper::add_reasons(Reasons& reasons) const {
  if (!rejected()) return;
  reasons.push_back(
      {"routing_rejected",
       fmt::format("The new forwarding tables failed their check, so the old ones stay: {}. This "
                   "is a fault in weft; report it with /api/v1/topology?format=ibnetdiscover.",
                   rejection_)});
}

}  // namespace weft::sm
