#include "perf/service.h"

#include <utility>

namespace weft::perf {
namespace {

using namespace std::chrono_literals;

/// A pass is published in parts, so that neither we nor a follower hold a second copy of it.
constexpr std::size_t kSamplesPerDelta = 512;
constexpr Duration kNewsLinger = 100ms;
/// The kernel's copy of the P_Key table lags behind sm's write.
constexpr Duration kPKeyRetry = 1s;

}  // namespace

Service::Service(const Context& context)
    : context_(context),
      poller_(context.scheduler, context.engine, topology_, ledger_, [this] { on_progress(); }),
      counters_(context.bus, bus::topic::kCounters,
                [this] {
                  publish();
                  return bus::encode(ledger_.snapshot());
                }),
      next_poll_(context.scheduler, [this] { poll(); }),
      publication_(context.scheduler, [this] { publish(); }),
      status_(context, "perf", [this](bus::ServiceStatus& status) { describe(status); }) {
  counters_.open();
  if (context.config.perf.interval == 0s) return;
  subnet_.emplace(context.bus, bus::topic::kSubnet,
                  [this](const std::string& payload) { return on_subnet(payload); });
}

bool Service::on_subnet(const std::string& payload) {
  const auto update = bus::decode<bus::Subnet>(payload);
  const auto changes = update ? fabric::apply(topology_, update->topology) : std::nullopt;
  if (!changes) return false;
  set_facts(update->facts);
  for (const fabric::LinkSummary& link : changes->unlinked) {
    poller_.forget(link.a.place());
    poller_.forget(link.b.place());
  }
  for (const fabric::NodeSummary& node : changes->removed) poller_.forget({node.guid, kManagementPort});
  on_progress();
  if (!reported_ready_) status_.changed();
  return true;
}

void Service::set_facts(const bus::SubnetFacts& facts) {
  const bool was_serving = std::exchange(facts_, facts).serving;
  if (facts.serving && !was_serving) next_poll_.start(0s);
  if (!facts.serving) {
    next_poll_.stop();
    poller_.stop();
    lacks_pkey_ = false;
  }
  // Samples outlast a restart of sm, but not the rule of another master.
  if (facts.role == bus::Role::kStandby) ledger_.clear();
}

void Service::poll() {
  const Duration interval = context_.config.perf.interval;
  const std::optional<std::uint16_t> pkey_index = context_.engine.port().default_pkey_index();
  lacks_pkey_ = !pkey_index;
  next_poll_.start(pkey_index ? interval : std::min(interval, kPKeyRetry));
  if (!pkey_index) return;
  poller_.start_pass(*pkey_index);
  on_progress();
}

void Service::on_progress() {
  if (ledger_.news_count() >= kSamplesPerDelta) {
    publish();
  } else if (ledger_.news_count() > 0) {
    publication_.start_within(poller_.in_pass() ? kNewsLinger : 0s);
  }
}

void Service::publish() {
  publication_.stop();
  if (ledger_.news_count() > 0) counters_.publish(bus::encode(ledger_.take_news()));
}

void Service::describe(bus::ServiceStatus& status) {
  trouble_log_.update(context_.scheduler.now(), topology_, poller_.troubles());
  status.counts.insert({{"passes", poller_.passes()}, {"ports_sampled", ledger_.size()}});
  bus::Condition& condition = status.condition;
  condition.ready = reported_ready_ = !subnet_ || subnet_->in_step();
  if (!condition.ready) {
    condition.activity = "waiting for sm";
  } else if (poller_.in_pass()) {
    condition.activity = "reading counters";
  }
  condition.reasons = explain(topology_, poller_.troubles());
  if (lacks_pkey_) {
    condition.reasons.push_back({"no_default_pkey",
                                 "The local port is no full member of the default partition, so no counters "
                                 "can be read. Check its P_Key table.",
                                 {topology_.home()}});
  }
}

}  // namespace weft::perf
