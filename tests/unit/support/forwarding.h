#pragma once

#include "support/device.h"

namespace weft::test {

/// SMPs cross any link that is up. Data leaves only an Active port, and an Armed one already receives it.
enum class Lane : std::uint8_t { kManagement, kData };

inline bool carries(const DevicePort& out, Lane lane) {
  if (out.peer == nullptr) return false;
  if (lane == Lane::kManagement) return out.link_up();
  return out.state == mad::PortState::kActive && out.peer->state >= mad::PortState::kArmed;
}

/// The port by which a packet from the end port `from` enters the node that holds `lid`; null if it is lost.
DevicePort* forward(DevicePort& from, Lid lid, Lane lane);

/// The port that holds the LID for `port`.
inline DevicePort& end_port_of(DevicePort& port) {
  return port.device->is_switch() ? port.device->port(0) : port;
}

}  // namespace weft::test
