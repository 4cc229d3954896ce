#pragma once

#include <map>
#include <set>
#include <string>

#include "lib/fabric/node.h"
#include "lib/runtime/scheduler.h"

namespace weft::sm {

/// Ports or switches at which a write failed. Each is left alone for a time that doubles with its failures.
class Setbacks {
 public:
  struct Setback {
    std::string what;
    unsigned failures = 0;
    std::optional<Time> paused_until;

    /// It is worth reporting and routing round.
    [[nodiscard]] bool lasting() const { return failures >= 3; }
  };
  using Callback = std::function<void(fabric::Place)>;

  /// `on_due`: try again. `on_verdict`: the setback has become lasting, or a lasting one has ended.
  Setbacks(Scheduler& scheduler, Callback on_due, Callback on_verdict);

  /// Failures during a pause belong to the same attempt.
  void fail(fabric::Place place, std::string what);
  void clear(fabric::Place place);

  [[nodiscard]] bool paused(fabric::Place place) const;
  [[nodiscard]] bool lasting(fabric::Place place) const;
  /// Some failure may yet prove to be a passing one.
  [[nodiscard]] bool retrying() const;
  [[nodiscard]] const std::map<fabric::Place, Setback>& all() const { return setbacks_; }

 private:
  void resume();

  Scheduler& scheduler_;
  Callback on_due_;
  Callback on_verdict_;
  std::map<fabric::Place, Setback> setbacks_;
  Timer next_resumption_;
};

}  // namespace weft::sm
