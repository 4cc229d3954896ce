#pragma once

#include "lib/bus/pod_bus.h"
#include "lib/config/config.h"
#include "lib/mad/engine.h"

namespace weft {

/// All that a service on the HCA port gets from outside. Tests pass virtual parts.
struct Context {
  const Config& config;
  Scheduler& scheduler;
  bus::PodBus& bus;
  mad::Engine& engine;
  std::string host_name;
};

}  // namespace weft
