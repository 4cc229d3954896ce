#pragma once

#include "lib/bus/stream.h"
#include "lib/service/status_reporter.h"
#include "perf/troubles.h"

namespace weft::perf {

/// Follows the subnet, starts a pass each interval while this pod serves it, and publishes the samples.
class Service {
 public:
  explicit Service(const Context& context);

 private:
  bool on_subnet(const std::string& payload);
  void set_facts(const bus::SubnetFacts& facts);
  void poll();
  void on_progress();
  void publish();
  void describe(bus::ServiceStatus& status);

  const Context& context_;
  fabric::Topology topology_;
  bus::SubnetFacts facts_;
  Ledger ledger_;
  Poller poller_;
  TroubleLog trouble_log_;
  bool lacks_pkey_ = false;
  bool reported_ready_ = false;

  bus::StreamPublisher counters_;
  /// With polling off there is no use for a copy of the subnet.
  std::optional<bus::StreamFollower> subnet_;
  Timer next_poll_;
  Timer publication_;
  StatusReporter status_;
};

}  // namespace weft::perf
