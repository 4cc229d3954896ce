#pragma once

#include "lib/service/context.h"
#include "support/memory_bus.h"
#include "support/memory_fabric.h"
#include "support/virtual_scheduler.h"

namespace weft::test {

/// All that is outside the services.
///
///   World world;
///   DevicePort& home = build_fat_tree(world.fabric, 4, 2, 2);
///   MemoryStore store;
///   Process<discovery::Service> discovery(world, home, mad::Role::kSmpClient);
///   Process<sm::Service> sm(world, home, mad::Role::kSubnetManager, store);
///   REQUIRE(world.scheduler.run_until([&] { return find_fault(world.fabric, home).empty(); }));
struct World {
  explicit World(std::uint64_t seed = 1) : bus(scheduler), fabric(scheduler, seed) {}

  VirtualScheduler scheduler;
  MemoryBus bus;
  MemoryFabric fabric;
  /// A process takes a copy when it starts.
  Config config;
};

/// A connection to the bus as a service of `pod` has it, for a test that plays one or follows its streams.
struct BusClient {
  BusClient(World& world, Guid pod)
      : connection(world.bus), bus(world.scheduler, connection, world.config.fabric, pod) {}

  MemoryBus::Connection connection;
  bus::PodBus bus;
};

/// What run_port_service makes for a service.
struct Surroundings {
  Surroundings(World& world, DevicePort& home, mad::Role role);

  Config config;
  BusClient client;
  std::unique_ptr<mad::Port> port;
  mad::Engine engine;
  Context context;
};

/// Runs `Service(context, extras...)`, from its construction on. The extras must outlive it.
template <class Service>
class Process {
 public:
  template <class... Extras>
  Process(World& world, DevicePort& home, mad::Role role, Extras&... extras)
      : launch_([this, &world, &home, role, &extras...] {
          surroundings_ = std::make_unique<Surroundings>(world, home, role);
          service_ = std::make_unique<Service>(surroundings_->context, extras...);
        }) {
    launch_();
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] bool running() const { return service_ != nullptr; }
  /// These two are for while it runs.
  [[nodiscard]] Service& service() const { return *service_; }
  [[nodiscard]] Surroundings& surroundings() const { return *surroundings_; }

  /// As on SIGTERM: its last words are heard.
  void stop() {
    service_.reset();
    surroundings_.reset();
  }
  /// As on SIGKILL.
  void kill() {
    if (running()) surroundings_->client.connection.cut = true;
    stop();
  }
  /// Kills it first, if it runs.
  void restart() {
    kill();
    launch_();
  }

 private:
  Task launch_;
  std::unique_ptr<Surroundings> surroundings_;
  std::unique_ptr<Service> service_;
};

/// Sends one MAD from a port, as a host or a diagnostic tool would, and runs the clock until the answer is
/// there: a whole RMPP message, or nothing after `timeout`.
std::optional<std::vector<std::uint8_t>> ask(World& world, DevicePort& from, const mad::Address& to,
                                             mad::Bytes request, Duration timeout = std::chrono::seconds(1));

/// Where `host` finds the SA, by its PortInfo.
inline mad::Address sa_address(const DevicePort& host) {
  return {.lid = host.sm_lid, .qp = mad::kGeneralServicesQp};
}

}  // namespace weft::test
