#pragma once

#include "lib/bus/messages.h"
#include "lib/service/context.h"

namespace weft {

/// Tells the gateway how a service is: each second, at each change, and when it ends.
class StatusReporter {
 public:
  /// Fills in the condition, and any counts of the service's own.
  using Describe = std::function<void(bus::ServiceStatus&)>;

  StatusReporter(const Context& context, std::string service, Describe describe);
  ~StatusReporter();

  /// Reports once the present turn of the scheduler is over. Cheap to call often.
  void changed() { due_.start_within(Duration::zero()); }

 private:
  void report();

  const Context& context_;
  bus::ServiceStatus identity_;
  Describe describe_;
  Timer due_;
};

}  // namespace weft
