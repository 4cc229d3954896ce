#include "discovery/tracer.h"

#include <algorithm>

namespace weft::discovery {

using fabric::Place;
using fabric::PortRef;

namespace {

/// Many round trips of a directed SMP. A false alarm costs two Gets for each hop.
constexpr Duration kQuiet = std::chrono::milliseconds(10);

}  // namespace

Tracer::Tracer(Scheduler& scheduler, const mad::Engine& engine, Prober& prober, Map& map, OnBreak on_break)
    : engine_(engine),
      prober_(prober),
      map_(map),
      on_break_(std::move(on_break)),
      next_look_(scheduler, [this] { look(); }) {}

std::shared_ptr<void> Tracer::watch(Guid node, Ticket ticket) {
  auto wait = std::make_shared<Wait>(Wait{node, std::move(ticket)});
  watched_.push_back(wait);
  received_.reset();
  if (!next_look_.running()) {
    received_ = engine_.counts().received;
    next_look_.start(kQuiet);
  }
  return wait;
}

void Tracer::look() {
  std::erase_if(watched_, [](const auto& wait) { return wait.expired(); });
  if (watched_.empty()) return;
  // A request that waits its turn in a busy engine is no sign of a break.
  if (std::exchange(received_, engine_.counts().received) != engine_.counts().received) {
    next_look_.start(kQuiet);
    return;
  }
  stalled_.insert(stalled_.end(), watched_.begin(), watched_.end());
  watched_.clear();
  if (!asking_) trace();
}

/// A node stays first in line until its route is whole: the next route to a dead switch is broken too.
void Tracer::trace() {
  for (; !stalled_.empty(); stalled_.pop_front()) {
    const std::shared_ptr<Wait> wait = stalled_.front().lock();
    const PortRef target = wait ? map_.topology().find({wait->node, kManagementPort}) : PortRef{};
    if (!target || !target.node->is_switch()) continue;
    const std::vector<Place> exits = map_.paths().exits(target);
    const auto exit = std::ranges::find_if(exits, [this](Place place) { return !whole_.contains(place); });
    if (exit == exits.end() || unreadable_.contains(*exit)) continue;
    asking_ = *exit;
    identify(*exit, wait->ticket);
    return;
  }
  whole_.clear();
  unreadable_.clear();
}

void Tracer::identify(Place exit, const Ticket& ticket) {
  prober_.get_at_once(Target::at(exit.node), mad::attribute::kNodeInfo, 0,
                      [=, this](const mad::Reply& reply) {
                        const bool same = reply.ok() && mad::NodeInfo{reply.data()}.node_guid() == exit.node;
                        if (same && map_.topology().find(exit)) {
                          read(exit, ticket);
                        } else {
                          resume(true);
                        }
                      });
}

void Tracer::read(Place exit, const Ticket& ticket) {
  const std::uint32_t modifier = port_info_modifier(map_.topology().find(exit));
  prober_.get_at_once(Target::at(exit.node), mad::attribute::kPortInfo, modifier,
                      [=, this](const mad::Reply& reply) {
                        const PortRef port = map_.topology().find(exit);
                        if (!port || !reply.ok()) {
                          resume(true);
                          return;
                        }
                        const mad::PortInfo info{reply.data()};
                        // A port that is up is left to the probes, which also look at what is behind it.
                        if (info.link_up() || !map_.record(port, info, reply.sent_at)) {
                          whole_.insert(exit);
                        } else {
                          on_break_(port, ticket);
                        }
                        resume(false);
                      });
}

void Tracer::resume(bool give_up) {
  const std::optional<Place> asked = std::exchange(asking_, std::nullopt);
  if (give_up && asked) unreadable_.insert(*asked);
  trace();
}

}  // namespace weft::discovery
