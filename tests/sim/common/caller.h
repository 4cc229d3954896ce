#pragma once

#include "common/fd.h"
#include "common/protocol.h"

namespace sim {

// Makes one call to the daemon and waits for the reply's body.
// Throws the daemon's refusal, or EIO if the daemon is gone.
Bytes call(const Fd& daemon, Call what, ByteView body = {}, std::span<const int> fds = {});

}  // namespace sim
