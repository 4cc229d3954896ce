#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "lib/fabric/topology.h"
#include "perf/ledger.h"
#include "perf/visit.h"

namespace weft::perf {

/// Reads every linked port into the ledger, pass after pass. It visits only as many agents at once as keep
/// the engine busy. An agent is named by its end port: a switch's port 0, or a host's port.
class Poller {
 public:
  using Troubles = std::map<fabric::Place, Trouble>;

  /// `on_progress` runs after each visit.
  Poller(Scheduler& scheduler, mad::Engine& engine, const fabric::Topology& topology, Ledger& ledger,
         Task on_progress);
  ~Poller() { stop(); }

  /// Starts a pass, unless the last is still under way.
  void start_pass(std::uint16_t pkey_index);
  /// Gives up the pass, and forgets all about the agents.
  void stop();
  /// Call for a port that lost its cable, and for port 0 of a switch that is gone.
  void forget(fabric::Place port);

  /// Agents that were silent last time don't count: they are asked on the side, so as to hold up no other.
  [[nodiscard]] bool in_pass() const { return !waiting_.empty() || visits_.size() > second_tries_; }
  [[nodiscard]] std::uint64_t passes() const { return passes_; }
  [[nodiscard]] const Troubles& troubles() const { return troubles_; }

 private:
  struct Running {
    std::shared_ptr<Visit> visit;
    bool second_try = false;
  };

  void pump();
  void visit(fabric::Place place, bool second_try);
  void on_port(fabric::Place port, Lid asked, const Reading* reading);
  void on_end(fabric::Place place, const Agent& agent, std::optional<Trouble> trouble);
  void end_visit(fabric::Place place);

  Scheduler& scheduler_;
  mad::Engine& engine_;
  const fabric::Topology& topology_;
  Ledger& ledger_;
  Task on_progress_;
  std::uint16_t pkey_index_ = 0;

  std::unordered_map<fabric::Place, Agent> agents_;
  Troubles troubles_;
  std::deque<fabric::Place> waiting_;
  std::deque<fabric::Place> waiting_silent_;
  std::unordered_map<fabric::Place, Running> visits_;
  std::size_t second_tries_ = 0;
  bool pass_open_ = false;
  std::uint64_t passes_ = 0;
};

}  // namespace weft::perf
