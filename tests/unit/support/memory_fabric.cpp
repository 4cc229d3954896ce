#include "support/memory_fabric.h"

#include <algorithm>
#include <stdexcept>

namespace weft::test {

MemoryFabric::MemoryFabric(Scheduler& scheduler, std::uint64_t seed)
    : network(scheduler, seed, [this](DevicePort& port) { bounce(port); }),
      scheduler_(scheduler),
      agenda_(scheduler) {}

Device& MemoryFabric::add(mad::NodeType type, std::string name, unsigned ports, DeviceSpec spec) {
  constexpr std::uint64_t kFirstGuid = 0x0002'c903'0000'0100;
  Device& device = devices_.emplace_back();
  device.type = type;
  device.guid = spec.guid != kNoGuid ? spec.guid : Guid{kFirstGuid + 0x100 * (devices_.size() - 1)};
  device.name = std::move(name);
  device.spec = spec;
  for (unsigned number = 0; number <= ports; ++number) {
    const Guid guid{raw(device.guid) + (device.is_switch() ? 0 : number)};
    device.ports.push_back({.number = number, .guid = guid, .spec = spec.port});
  }
  device.reset();
  return device;
}

Device& MemoryFabric::add_switch(std::string name, unsigned ports, DeviceSpec spec) {
  return add(mad::NodeType::kSwitch, std::move(name), ports, spec);
}

Device& MemoryFabric::add_host(std::string name, unsigned ports, DeviceSpec spec) {
  return add(mad::NodeType::kCa, std::move(name), ports, spec);
}

Device& MemoryFabric::add_router(std::string name, unsigned ports, DeviceSpec spec) {
  return add(mad::NodeType::kRouter, std::move(name), ports, spec);
}

Device& MemoryFabric::operator[](std::string_view name) {
  const auto found = std::ranges::find(devices_, name, &Device::name);
  if (found == devices_.end()) throw std::out_of_range("no device is called " + std::string(name));
  return *found;
}

Device& MemoryFabric::operator[](Guid guid) {
  const auto found = std::ranges::find(devices_, guid, &Device::guid);
  if (found == devices_.end()) throw std::out_of_range("no device has GUID " + std::to_string(raw(guid)));
  return *found;
}

void MemoryFabric::set_link(DevicePort& port, bool up) {
  if (port.link_up() == up) return;
  port.state = up ? mad::PortState::kInit : mad::PortState::kDown;
  if (!up) ++port.counter(fabric::Counter::kLinkDowned);
  if (!port.device->is_switch()) return;
  port.device->port_state_change = true;
  network.raise_trap(port.device->port(0), mad::trap::kLinkStateChange);
}

void MemoryFabric::train(DevicePort& port) {
  if (port.peer == nullptr) return;
  const auto willing = [this](const DevicePort& end) {
    return end.device->powered && !end.disabled && end.trains_until <= scheduler_.now();
  };
  const bool up = willing(port) && willing(*port.peer);
  set_link(port, up);
  set_link(*port.peer, up);
}

void MemoryFabric::plug(DevicePort& a, DevicePort& b) {
  if (a.peer != nullptr || b.peer != nullptr || a.number == 0 || b.number == 0 || &a == &b) {
    throw std::logic_error("can't join " + a.label() + " and " + b.label());
  }
  a.peer = &b;
  b.peer = &a;
  train(a);
}

DevicePort& MemoryFabric::plug(Device& a, Device& b) {
  DevicePort* near = a.free_port();
  DevicePort* far = b.free_port();
  if (near == nullptr || far == nullptr)
    throw std::logic_error("no port to join " + a.name + " and " + b.name);
  plug(*near, *far);
  return *near;
}

void MemoryFabric::unplug(DevicePort& port) {
  if (port.peer == nullptr) throw std::logic_error(port.label() + " has no cable");
  for (DevicePort* end : {port.peer, &port}) {
    set_link(*end, false);
    end->peer = nullptr;
  }
}

void MemoryFabric::bounce(DevicePort& port, Duration pause) {
  port.trains_until = scheduler_.now() + std::max(pause, Duration(1));
  train(port);
  agenda_.after(port.trains_until - scheduler_.now(), [this, &port] { train(port); });
}

void MemoryFabric::power_off(Device& device) {
  device.powered = false;
  for (DevicePort& port : device.ports) train(port);
  device.reset();
}

void MemoryFabric::power_on(Device& device) {
  device.powered = true;
  for (DevicePort& port : device.ports) train(port);
}

void MemoryFabric::reboot(Device& device, Duration pause) {
  power_off(device);
  agenda_.after(pause, [this, &device] { power_on(device); });
}

void MemoryFabric::rename(Device& device, std::string name) {
  device.name = std::move(name);
  const auto port = std::ranges::find_if(
      device.ports, [](const DevicePort& each) { return each.is_end_port() && each.link_up(); });
  if (port != device.ports.end()) network.raise_trap(*port, mad::trap::kLocalChange, true);
}

void MemoryFabric::set_other_sm(DevicePort& port, std::optional<mad::SmInfo> sm) {
  if (sm && sm->guid == kNoGuid) sm->guid = port.guid;
  port.other_sm = sm;
  network.mark_as_sm(port, sm.has_value());
}

}  // namespace weft::test
