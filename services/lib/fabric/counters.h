#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>
#include <vector>

#include "lib/fabric/node.h"

namespace weft::fabric {

/// The order is that on the bus: add new ones at the end.
enum class Counter : std::uint8_t {
  kSymbolErrors,
  kLinkErrorRecoveries,
  kLinkDowned,
  kRcvErrors,
  kRcvRemotePhysicalErrors,
  kRcvSwitchRelayErrors,
  kXmitDiscards,
  kXmitConstraintErrors,
  kRcvConstraintErrors,
  kLocalLinkIntegrityErrors,
  kExcessiveBufferOverruns,
  kVl15Dropped,
  kXmitWait,
  kXmitBytes,
  kRcvBytes,
  kXmitPackets,
  kRcvPackets,
  kUnicastXmitPackets,
  kUnicastRcvPackets,
  kMulticastXmitPackets,
  kMulticastRcvPackets,
};

/// The public name of each Counter.
inline constexpr auto kCounterNames = std::to_array<std::string_view>({
    "symbol_errors",
    "link_error_recoveries",
    "link_downed",
    "rcv_errors",
    "rcv_remote_physical_errors",
    "rcv_switch_relay_errors",
    "xmit_discards",
    "xmit_constraint_errors",
    "rcv_constraint_errors",
    "local_link_integrity_errors",
    "excessive_buffer_overruns",
    "vl15_dropped",
    "xmit_wait",
    "xmit_bytes",
    "rcv_bytes",
    "xmit_packets",
    "rcv_packets",
    "unicast_xmit_packets",
    "unicast_rcv_packets",
    "multicast_xmit_packets",
    "multicast_rcv_packets",
});
inline constexpr std::size_t kCounterCount = kCounterNames.size();

struct PortSample {
  Place place;
  WallTime sampled_at;
  /// The last poll got no answer, so the figures are those of `sampled_at`.
  bool stale = false;
  /// By Counter. One that the port doesn't have is not present.
  std::bitset<kCounterCount> present;
  std::array<std::uint64_t, kCounterCount> values{};
  /// Growth each second since the sample before. There is none after a first sample, or after a fall.
  std::bitset<kCounterCount> has_rate;
  std::array<float, kCounterCount> rates{};
};

/// A snapshot of the counters, or a delta. Ports are removed before samples are set.
struct CountersUpdate {
  bool complete = false;
  std::vector<Place> removed;
  std::vector<PortSample> samples;
};

}  // namespace weft::fabric
