#pragma once

#include <doctest/doctest.h>

#include "discovery/service.h"
#include "support/checker.h"
#include "support/shapes.h"
#include "support/world.h"

namespace weft::test {

/// discovery on a fabric, and a stand-in for sm that asks it and copies what it publishes.
struct DiscoveryRig : World {
  DiscoveryRig() { config.discovery.sweep_interval = Duration::zero(); }

  void start(DevicePort& port);
  /// Runs until the probe is answered.
  void probe(bus::Probe request);
  void probe(const Device& device) { probe({.node = device.guid}); }
  void walk() { probe({.not_before = scheduler.now()}); }

  /// The first way in which the copy differs from what the home port can reach; empty if none.
  [[nodiscard]] std::string difference() const;
  /// Those of the next status.
  std::vector<bus::Reason> reasons();

  DevicePort* home = nullptr;
  fabric::Topology seen;
  std::set<std::uint64_t> answered;
  std::uint64_t last_probe = 0;
  unsigned snapshots = 0;
  std::optional<bus::ServiceStatus> status;
  std::optional<BusClient> client;
  std::optional<bus::StreamFollower> follower;
  std::optional<Process<discovery::Service>> process;
};

}  // namespace weft::test
