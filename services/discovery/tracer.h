#pragma once

#include <deque>

#include "discovery/errand.h"
#include "discovery/prober.h"

namespace weft::discovery {

/// Finds where a directed route is broken, long before the requests on it time out. No trap need tell of that
/// place: traps are routed too, and may have been lost on the same cable.
///
/// When a watched request is unanswered and the whole port has fallen quiet, it reads the ports along the
/// route, from the home port outward. So each of its own requests takes a route that has just worked.
class Tracer {
 public:
  /// Gets a port that is down though the map has a cable on it, and must take that cable out.
  using OnBreak = std::function<void(fabric::PortRef, const Ticket&)>;

  Tracer(Scheduler& scheduler, const mad::Engine& engine, Prober& prober, Map& map, OnBreak on_break);

  /// The request's handler holds the result, and with it the ticket, for as long as it waits.
  [[nodiscard]] std::shared_ptr<void> watch(Guid node, Ticket ticket);

 private:
  struct Wait {
    Guid node{};
    Ticket ticket;
  };

  void look();
  void trace();
  void identify(fabric::Place exit, const Ticket& ticket);
  void read(fabric::Place exit, const Ticket& ticket);
  void resume(bool give_up);

  const mad::Engine& engine_;
  Prober& prober_;
  Map& map_;
  OnBreak on_break_;
  std::vector<std::weak_ptr<Wait>> watched_;
  /// The engine's count at the last look, unless a wait has begun since.
  std::optional<std::uint64_t> received_;
  std::deque<std::weak_ptr<Wait>> stalled_;
  /// Ports that were found up, and ports that could not be read, since `stalled_` was last empty.
  std::set<fabric::Place> whole_;
  std::set<fabric::Place> unreadable_;
  std::optional<fabric::Place> asking_;
  Timer next_look_;
};

}  // namespace weft::discovery
