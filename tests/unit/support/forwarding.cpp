#include "support/forwarding.h"

namespace weft::test {

DevicePort* forward(DevicePort& from, Lid lid, Lane lane) {
  constexpr unsigned kLooping = 256;
  const auto works = [lane](const DevicePort& end) {
    return lane == Lane::kManagement || end.state == mad::PortState::kActive;
  };
  if (!works(from)) return nullptr;
  if (from.answers_to(lid)) return &from;
  DevicePort* entry = &from;
  if (!from.device->is_switch()) entry = carries(from, lane) ? from.peer : nullptr;
  for (unsigned hop = 0; entry != nullptr && hop < kLooping; ++hop) {
    Device& device = *entry->device;
    const unsigned out = device.is_switch() ? device.route(lid) : 0;
    if (out == 0) return end_port_of(*entry).answers_to(lid) && works(end_port_of(*entry)) ? entry : nullptr;
    entry = out <= device.port_count() && carries(device.port(out), lane) ? device.port(out).peer : nullptr;
  }
  return nullptr;
}

}  // namespace weft::test
