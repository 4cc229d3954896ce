#pragma once

#include <map>

#include "kernel/requests.h"
#include "kernel/rmpp.h"

namespace sim {

// Cuts one port's RMPP messages into segments, and sends as many as each receiver's window allows.
class RmppSender {
 public:
  // A request that has been acknowledged goes on to `requests`, to await its response.
  RmppSender(Slot& slot, Requests& requests, Stats& stats)
      : slot_(slot), requests_(requests), stats_(stats) {}

  // False if the same transfer is already under way.
  bool start(const Send& send, ByteView message, Time now);
  // False if `ack` is for no transfer of ours.
  bool on_ack(const Mad& ack, Time now);
  void cancel(const Agent& agent);

  void expire(Time now);
  Time next_deadline() const { return transfers_.empty() ? kNever : earliest_; }

 private:
  struct Transfer {
    Send send;
    Bytes data;  // What follows the headers.
    uint32_t segments;
    uint32_t acknowledged = 0;
    uint32_t last_sent = 0;
    uint32_t window_end = 1;
    uint32_t resends = 0;
    Time deadline;
  };

  static Mad segment(const Transfer& transfer, uint32_t number);
  void send_window(Transfer& transfer, Time now);
  bool resend(Transfer& transfer, Time now);

  Slot& slot_;
  Requests& requests_;
  Stats& stats_;
  std::map<TransferId, Transfer> transfers_;
  Time earliest_ = kNever;
};

}  // namespace sim
