#pragma once

#include <deque>
#include <memory>

#include "support/network.h"

namespace weft::test {

/// A fabric as strict as real hardware: its devices and cables, and what can happen to them.
/// `network` carries its MADs, and has the faults, the log and the violations. Builders: support/shapes.h.
///
///   Device& leaf = fabric.add_switch("leaf", 8);
///   Device& host = fabric.add_host("host");
///   fabric.plug(host.port(1), leaf.port(3));
///   auto port = fabric.network.open(host.port(1), mad::Role::kSmpClient);
class MemoryFabric {
 public:
  explicit MemoryFabric(Scheduler& scheduler, std::uint64_t seed = 1);

  /// A device keeps its address for as long as the fabric lives.
  Device& add_switch(std::string name, unsigned ports, DeviceSpec spec = {});
  Device& add_host(std::string name, unsigned ports = 1, DeviceSpec spec = {});
  Device& add_router(std::string name, unsigned ports = 1, DeviceSpec spec = {});
  [[nodiscard]] std::deque<Device>& devices() { return devices_; }
  [[nodiscard]] const std::deque<Device>& devices() const { return devices_; }
  /// Throw std::out_of_range if there is none.
  [[nodiscard]] Device& operator[](std::string_view name);
  [[nodiscard]] Device& operator[](Guid guid);

  /// A link that comes up is in Init. A switch whose link moves sets PortStateChange and sends trap 128.
  void plug(DevicePort& a, DevicePort& b);
  /// Joins the lowest free ports, and returns that of `a`.
  DevicePort& plug(Device& a, Device& b);
  void unplug(DevicePort& port);
  /// Down now, and Init after `pause`.
  void bounce(DevicePort& port, Duration pause = std::chrono::milliseconds(50));
  /// It loses its LIDs, top, table and counters.
  void power_off(Device& device);
  void power_on(Device& device);
  void reboot(Device& device, Duration pause = std::chrono::milliseconds(50));
  /// These two send trap 144. Another SM has IsSM and answers SMInfo, and does nothing else.
  void rename(Device& device, std::string name);
  void set_other_sm(DevicePort& port, std::optional<mad::SmInfo> sm);

  Network network;

 private:
  Device& add(mad::NodeType type, std::string name, unsigned ports, DeviceSpec spec);
  void train(DevicePort& port);
  void set_link(DevicePort& port, bool up);

  Scheduler& scheduler_;
  std::deque<Device> devices_;
  Agenda agenda_;
};

}  // namespace weft::test
