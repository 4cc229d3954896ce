#pragma once

#include <optional>

#include "lib/fabric/counters.h"
#include "lib/mad/port.h"

// The attributes of the performance class. Each function takes the whole MAD.
namespace weft::perf {

namespace attribute {
inline constexpr std::uint16_t kPortCounters = 0x12;
inline constexpr std::uint16_t kPortCountersExtended = 0x1d;
}  // namespace attribute

/// What a node's ClassPortInfo says that it counts, beyond what all must.
struct Capabilities {
  bool xmit_wait = false;
  /// PortCountersExtended, with 64-bit traffic counters.
  bool extended = false;
  /// These two are further parts of it.
  bool unicast_and_multicast = false;
  bool extended_errors = false;

  static Capabilities decode(mad::Bytes class_port_info);
};

/// Where a redirection points; `from` is where the request went. Nothing if it can't be followed: it gives
/// only a GID, no queue pair or Q_Key, or a partition other than the default.
std::optional<mad::Address> redirection(mad::Bytes class_port_info, const mad::Address& from);

/// The body of a Get of either kind of counters.
mad::SmpData select_port(PortNum port);

/// One port's counters as the device holds them, but with data in bytes.
struct Reading {
  using Flags = std::bitset<fabric::kCounterCount>;

  Flags present;
  /// Taken from PortCountersExtended.
  Flags wide;
  /// At its ceiling, where it stays until someone clears it.
  Flags saturated;
  std::array<std::uint64_t, fabric::kCounterCount> values{};

  void add_counters(mad::Bytes port_counters, const Capabilities& capabilities);
  /// Replaces the narrow counters that it also has.
  void add_extended(mad::Bytes port_counters_extended, const Capabilities& capabilities);
};

}  // namespace weft::perf
