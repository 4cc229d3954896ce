#pragma once

#include <map>
#include <optional>

#include "kernel/clock.h"
#include "kernel/rmpp.h"
#include "kernel/slot.h"

namespace sim {

// Acknowledges the RMPP segments that reach one port, and puts them together.
class RmppReceiver {
 public:
  explicit RmppReceiver(Slot& slot) : slot_(slot) {}

  // Returns the message when its last segment comes: the first one's headers, then all the data.
  std::optional<Bytes> on_data(const Packet& packet, Time now);
  void forget_old(Time now);

 private:
  struct Transfer {
    Bytes message;
    uint32_t received = 0;
    uint32_t window_end = 1;
    bool is_complete = false;
    Time forget_at;
  };

  static void append(Transfer& transfer, const Mad& segment);
  void acknowledge(const Transfer& transfer, const Packet& packet);

  Slot& slot_;
  std::map<TransferId, Transfer> transfers_;
};

}  // namespace sim
