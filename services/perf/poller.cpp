#include "perf/poller.h"

#include <algorithm>
#include <utility>

namespace weft::perf {
namespace {

using fabric::Place;
using fabric::PortRef;

/// Each time-out narrows the engine's window for everyone.
constexpr std::size_t kMaxSecondTries = 8;

/// The linked ports whose counters the agent at `end_port` keeps.
std::vector<PortNum> ports_of(PortRef end_port) {
  std::vector<PortNum> ports;
  for_each_port(*end_port.node, [&](PortRef port) {
    if (port.far_end() && (port == end_port || port.node->is_switch())) ports.push_back(port.number);
  });
  return ports;
}

/// Unlike an SMP, a request for counters needs a LID and an Active link.
bool reachable(const fabric::Topology& topology, PortRef end_port, const std::vector<PortNum>& ports) {
  const auto active = [&](PortNum port) {
    return end_port.node->port(port).info.state() == mad::PortState::kActive;
  };
  return is_unicast(end_port.port().info.lid()) && !ports.empty() &&
         (end_port.place() == topology.home() || std::ranges::any_of(ports, active));
}

}  // namespace

Poller::Poller(Scheduler& scheduler, mad::Engine& engine, const fabric::Topology& topology, Ledger& ledger,
               Task on_progress)
    : scheduler_(scheduler),
      engine_(engine),
      topology_(topology),
      ledger_(ledger),
      on_progress_(std::move(on_progress)) {}

void Poller::start_pass(std::uint16_t pkey_index) {
  if (in_pass()) return;
  pkey_index_ = pkey_index;
  pass_open_ = true;
  // The silent take their turns across passes, so that the last of many is reached too.
  const bool silent_too = waiting_silent_.empty();
  for (const auto& entry : topology_.nodes()) {
    for_each_port(entry.second, [&](PortRef port) {
      if (!port.is_end_port() || !topology_.attached(port)) return;
      const auto trouble = troubles_.find(port.place());
      if (trouble == troubles_.end() || trouble->second.kind != Trouble::Kind::kSilent) {
        waiting_.push_back(port.place());
      } else if (silent_too) {
        waiting_silent_.push_back(port.place());
      }
    });
  }
  pump();
}

void Poller::stop() {
  for (const auto& entry : visits_) entry.second.visit->abandon();
  visits_.clear();
  second_tries_ = 0;
  waiting_.clear();
  waiting_silent_.clear();
  pass_open_ = false;
  agents_.clear();
  troubles_.clear();
}

void Poller::forget(Place port) {
  ledger_.remove(port);
  agents_.erase(port);
  troubles_.erase(port);
  if (const auto running = visits_.find(port); running != visits_.end()) {
    running->second.visit->abandon();
    end_visit(port);
  }
}

void Poller::pump() {
  const auto take = [](std::deque<Place>& queue) {
    const Place first = queue.front();
    queue.pop_front();
    return first;
  };
  while (!waiting_.empty() && visits_.size() - second_tries_ < engine_.limits().max_outstanding) {
    visit(take(waiting_), false);
  }
  if (in_pass()) return;
  if (std::exchange(pass_open_, false)) ++passes_;
  while (!waiting_silent_.empty() && second_tries_ < kMaxSecondTries) visit(take(waiting_silent_), true);
}

void Poller::visit(Place place, bool second_try) {
  const PortRef end_port = topology_.find(place);
  if (!end_port || visits_.contains(place)) return;
  std::vector<PortNum> ports = ports_of(end_port);
  if (!reachable(topology_, end_port, ports)) {
    // That is sm's to report.
    for (const PortNum port : ports) ledger_.mark_stale({place.node, port});
    troubles_.erase(place);
    return;
  }
  const Lid lid = end_port.port().info.lid();
  const auto known = agents_.find(place);
  Agent agent = known != agents_.end() && known->second.lid == lid
                    ? known->second
                    : Agent{.lid = lid, .address = {.lid = lid, .qp = mad::kGeneralServicesQp}};
  agent.address.pkey_index = pkey_index_;
  Visit::Handlers handlers{
      .on_port = [this, place, lid](PortNum port,
                                    const Reading* reading) { on_port({place.node, port}, lid, reading); },
      .on_end = [this, place](const Agent& learnt,
                              std::optional<Trouble> trouble) { on_end(place, learnt, trouble); }};
  const auto started =
      std::make_shared<Visit>(engine_, place.node, agent, std::move(ports), std::move(handlers));
  visits_[place] = {started, second_try};
  if (second_try) ++second_tries_;
  started->start();
}

void Poller::on_port(Place port, Lid asked, const Reading* reading) {
  // Meanwhile the cable may have gone, or the LID passed to another node, whose reading this would be.
  const PortRef found = topology_.find(port);
  if (!found || !found.far_end()) return;
  if (reading != nullptr && found.node->end_port(port.port).info.lid() == asked) {
    ledger_.record(port, *reading, scheduler_.now(), scheduler_.wall_time());
  } else {
    ledger_.mark_stale(port);
  }
}

void Poller::on_end(Place place, const Agent& agent, std::optional<Trouble> trouble) {
  if (trouble) {
    // It may have restarted, with other firmware or without the queue pair that it sent us to.
    agents_.erase(place);
    troubles_[place] = *trouble;
  } else {
    agents_[place] = agent;
    troubles_.erase(place);
  }
  end_visit(place);
}

void Poller::end_visit(Place place) {
  if (visits_.extract(place).mapped().second_try) --second_tries_;
  pump();
  on_progress_();
}

}  // namespace weft::perf
