#pragma once

#include "kernel/agents.h"
#include "kernel/clock.h"
#include "kernel/slot.h"

namespace sim {

// One write by a program, kept while it may be resent or time out.
struct Send {
  const Agent* agent;
  UmadHeader header;
  Mad mad;

  Peer peer() const { return {be16toh(header.address.lid), be32toh(header.address.qpn)}; }
  Duration timeout() const { return std::chrono::milliseconds(header.timeout_ms); }
  bool is_segmented() const { return agent->registration.kernel_does_rmpp() && mad.is_rmpp(); }

  // Linux hands back the MAD's header and no more.
  void report_timeout() const {
    UmadHeader failed = header;
    failed.status = ETIMEDOUT;
    agent->file->deliver(failed, bytes_of(mad).first(kMadHeaderSize));
  }
};

}  // namespace sim
