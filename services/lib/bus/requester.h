#pragma once

#include <map>

#include "lib/bus/pod_bus.h"

namespace weft::bus {

/// Asks what PodBus::serve answers.
class Requester {
 public:
  /// Gets nothing if no answer came in time.
  using OnAnswer = std::function<void(std::optional<std::string>)>;

  Requester(PodBus& bus, Duration timeout);
  void ask(Guid pod, std::string_view topic, std::string payload, OnAnswer on_answer);

 private:
  struct Pending {
    Time deadline;
    OnAnswer on_answer;
  };

  void expire();

  PodBus& bus_;
  Duration timeout_;
  std::string inbox_;
  std::uint64_t next_id_ = 0;
  std::map<std::uint64_t, Pending> pending_;
  Timer deadlines_;
};

}  // namespace weft::bus
