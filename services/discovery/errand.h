#pragma once

#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "lib/fabric/node.h"
#include "lib/runtime/scheduler.h"

namespace weft::discovery {

enum class Depth : std::uint8_t {
  /// What may have changed when a switch reports a change: its ports and its cables.
  kCables,
  /// Also the hosts on those ports, however well they look.
  kHosts,
  /// As kHosts, for places that were in trouble before, and may well be silent again.
  kRetry,
  /// As kHosts, and every switch is being read anyway.
  kWalk,
};

/// One piece of exploring, and all that it leads to. Each SMP's handler holds it, so it is over when the
/// last of them lets go.
struct Errand {
  Depth depth = Depth::kCables;
  /// Ports whose cable was followed to its far end, so that two ends don't send each other back and forth.
  std::set<fabric::Place> followed;
  /// Nodes that didn't answer, and whose neighbours were asked about them.
  std::set<Guid> doubted;
  /// Ports that saw something which the map contradicts, or doesn't yet confirm.
  std::set<fabric::Place> disputed;
  /// It has come upon a switch that was already running, and so maybe upon another subnet.
  bool merging = false;
};

using Ticket = std::shared_ptr<Errand>;

class Errands {
 public:
  using OnOver = std::function<void(const Errand&)>;

  explicit Errands(Scheduler& scheduler) : ended_(std::make_shared<Ended>(scheduler)) {}

  /// `on_over` runs in a later turn of the scheduler, and never after this object's end.
  Ticket open(Depth depth, OnOver on_over) {
    return {new Errand{.depth = depth},
            [weak = std::weak_ptr(ended_), on_over = std::move(on_over)](Errand* over) mutable {
              std::unique_ptr<Errand> errand(over);
              if (const auto ended = weak.lock()) {
                ended->errands.emplace_back(std::move(errand), std::move(on_over));
                ended->due.start_within(Duration::zero());
              }
            }};
  }

 private:
  struct Ended {
    explicit Ended(Scheduler& scheduler)
        : due(scheduler, [this] {
            for (const auto& [errand, on_over] : std::exchange(errands, {})) on_over(*errand);
          }) {}

    std::vector<std::pair<std::unique_ptr<Errand>, OnOver>> errands;
    Timer due;
  };

  std::shared_ptr<Ended> ended_;
};

}  // namespace weft::discovery
