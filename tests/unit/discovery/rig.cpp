#include "discovery/rig.h"

namespace weft::test {

void DiscoveryRig::start(DevicePort& port) {
  home = &port;
  client.emplace(*this, port.guid);
  follower.emplace(client->bus, bus::topic::kReadings, [this](const std::string& payload) {
    const auto readings = bus::decode<bus::Readings>(payload);
    REQUIRE(readings);
    REQUIRE(apply(seen, readings->topology));
    snapshots += readings->topology.complete ? 1 : 0;
    answered.insert(readings->answered.begin(), readings->answered.end());
    return true;
  });
  client->bus.subscribe(bus::topic::kStatus, [this](Guid, const bus::Message& message) {
    status = bus::decode<bus::ServiceStatus>(message.payload);
    return true;
  });
  process.emplace(*this, port, mad::Role::kSmpClient);
}

void DiscoveryRig::probe(bus::Probe request) {
  request.id = ++last_probe;
  client->bus.publish(bus::topic::kProbe, bus::encode(request));
  REQUIRE(scheduler.run_until([&] { return answered.contains(request.id); }));
}

std::string DiscoveryRig::difference() const {
  std::set<Guid> nodes;
  for (const DevicePort* port : reachable_ports(*home)) {
    nodes.insert(port->device->guid);
    const fabric::PortRef copy = seen.find(port->place());
    if (!copy || !copy.port().known) return port->label() + " is missing";
    if (copy.node->name != port->device->name) return port->label() + " has another name";
    const fabric::Place far =
        port->link_up() && port->peer != nullptr ? port->peer->place() : fabric::Place{};
    if (copy.node->far_end(copy.number) != far) return port->label() + " has another cable";
  }
  for (const auto& [guid, node] : seen.nodes()) {
    if (!nodes.contains(guid)) return node.name + " is still there";
    for (const fabric::Port& port : node.ports) {
      if (port.peer != nullptr && !port.info.link_up()) return node.name + " has a cable on a dead port";
    }
  }
  return "";
}

std::vector<bus::Reason> DiscoveryRig::reasons() {
  status.reset();
  REQUIRE(scheduler.run_until([&] { return status.has_value(); }));
  return status->condition.reasons;
}

}  // namespace weft::test
