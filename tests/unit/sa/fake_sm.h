#pragma once

#include "lib/bus/messages.h"
#include "lib/bus/stream.h"
#include "support/scene.h"
#include "support/world.h"

namespace weft::test {

/// Plays sm for the services that follow its streams, and keeps the last status that one of them sent.
class FakeSm {
 public:
  FakeSm(World& world, DevicePort& home)
      : world_(world),
        home_(home),
        client_(world, home.guid),
        subnet_(client_.bus, bus::topic::kSubnet,
                [this] { return bus::encode(bus::Subnet{snapshot_of(topology_), facts}); }),
        tables_(client_.bus, bus::topic::kTables, [this] { return bus::encode(true_tables(home_)); }) {
    client_.bus.subscribe(bus::topic::kStatus, [this](Guid, const bus::Message& message) {
      status = bus::decode<bus::ServiceStatus>(message.payload).value();
      return true;
    });
  }

  /// Publishes the fabric as it now is, and the facts: a snapshot the first time, then deltas.
  void publish_subnet() {
    fabric::apply(topology_, true_topology(home_));
    subnet_.publish(bus::encode(bus::Subnet{take_update(topology_, journal_), facts}));
    if (!subnet_.is_open()) subnet_.open();
    settle();
  }

  void publish_tables() {
    fabric::TablesUpdate delta = true_tables(home_);
    delta.complete = false;
    tables_.publish(bus::encode(delta));
    if (!tables_.is_open()) tables_.open();
    settle();
  }

  void publish_nonsense() {
    subnet_.publish("\xff\xff\xff");
    settle();
  }

  bus::SubnetFacts facts{bus::Role::kMaster, true, kDefaultPrefix, 18};
  bus::ServiceStatus status;

 private:
  void settle() { world_.scheduler.run_for(std::chrono::milliseconds(10)); }

  World& world_;
  DevicePort& home_;
  BusClient client_;
  fabric::Journal journal_;
  fabric::Topology topology_{&journal_};
  bus::StreamPublisher subnet_;
  bus::StreamPublisher tables_;
};

}  // namespace weft::test
