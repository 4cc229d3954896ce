#pragma once

#include "kernel/host.h"

namespace sim {

// The nodes in use. Each holds one of ibsim's ten slots, and gives it back soon after its last program.
class Hosts {
 public:
  Hosts(Ibsim& ibsim, Stats& stats) : ibsim_(ibsim), stats_(stats) {}

  // Throws ENODEV if there is no such node, or no slot for it.
  Host& named(const std::string& name);
  Device describe(Host& host) { return ibsim_.describe(host.slot()); }
  void release_unused_since(Time time);

  auto begin() { return hosts_.begin(); }
  auto end() { return hosts_.end(); }

 private:
  Ibsim& ibsim_;
  Stats& stats_;
  Overlay overlay_;
  std::list<Host> hosts_;
};

}  // namespace sim
