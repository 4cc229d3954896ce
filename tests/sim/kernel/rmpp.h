#pragma once

#include <compare>

#include "common/mad.h"

namespace sim {

constexpr uint8_t kRmppVersion = 1;
constexpr uint8_t kRmppData = 1;
constexpr uint8_t kRmppAck = 2;
constexpr uint8_t kRmppFirst = 0x02;
constexpr uint8_t kRmppLast = 0x04;
// A length in an RMPP header counts each segment from here on, the class's own header included.
constexpr size_t kRmppPayloadSize = kMadSize - kRmppHeaderEnd;

// Names one transfer. The TIDs of the shim's askers are unique in the whole fabric.
struct TransferId {
  uint32_t tid_high;
  uint32_t tid_low;
  uint8_t mgmt_class;
  bool is_response;

  static TransferId of_data(const Mad& mad) {
    return {mad.tid_high, mad.tid_low, mad.mgmt_class, mad.is_response()};
  }
  static TransferId of_ack(const Mad& mad) {
    return {mad.tid_high, mad.tid_low, mad.mgmt_class, !mad.is_response()};
  }
  auto operator<=>(const TransferId&) const = default;
};

}  // namespace sim
