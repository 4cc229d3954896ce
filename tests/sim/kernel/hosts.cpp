#include "kernel/hosts.h"

namespace sim {

Host& Hosts::named(const std::string& name) {
  for (Host& host : hosts_) {
    if (host.is_called(name)) return host;
  }
  Slot* slot = ibsim_.slot_on(name);
  if (!slot) {
    release_unused_since(Clock::now());
    slot = ibsim_.slot_on(name);
  }
  if (!slot) {
    throw Error(ENODEV, "all ten of ibsim's slots are taken; its console command `Attached` lists them");
  }
  auto host = hosts_.begin();
  while (host != hosts_.end() && &host->slot() != slot) ++host;
  if (host == hosts_.end()) host = hosts_.emplace(host, ibsim_, *slot, overlay_, stats_);
  host->add_alias(name);
  return *host;
}

void Hosts::release_unused_since(Time time) {
  for (auto host = hosts_.begin(); host != hosts_.end();) {
    if (host->unused_since() > time) {
      ++host;
      continue;
    }
    const Slot& slot = host->slot();
    host = hosts_.erase(host);
    ibsim_.release(slot);
  }
}

}  // namespace sim
