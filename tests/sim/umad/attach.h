#pragma once

#include "common/fd.h"
#include "common/protocol.h"

namespace sim {

constexpr const char* kDeviceName = "ibsim0";

struct Attachment {
  Fd daemon;
  Device device;
};

// Connects to the daemon at the node SIM_HOST, and starts the daemon if there is none.
// Throws ENODEV if the simulator is not there, or `ca_name` or `port` is neither ours nor left open.
Attachment attach(const char* ca_name = nullptr, int port = 0);

}  // namespace sim
