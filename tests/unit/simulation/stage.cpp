#include "simulation/stage.h"

#include "support/scene.h"
#include "support/shapes.h"

namespace weft::test {
namespace {

using namespace std::chrono_literals;

DevicePort& build_any_shape(MemoryFabric& fabric, Dice& dice, const ShapeSpec& spec) {
  const unsigned shape = dice.below(10);
  const unsigned hosts = dice.between(1, 2);
  const unsigned size = dice.between(2, 4);
  const unsigned depth = dice.between(1, 3);
  if (shape < 1) return build_line(fabric, depth, hosts, spec);
  if (shape < 3) return build_fat_tree(fabric, size, depth, hosts, spec);
  if (shape < 4) return build_fat_tree3(fabric, 2, 2, 1, spec);
  if (shape < 6) return build_torus(fabric, size + 1, depth, 1, spec);
  return build_random(fabric, dice, size + 2 * depth - 1, dice.below(8), 1, spec);
}

}  // namespace

Stage::Stage(std::uint64_t seed, bool is_verbose)
    : World(seed),
      verbose(is_verbose),
      dice(~seed),
      home(build()),
      discovery(*this, home, mad::Role::kSmpClient),
      sm(*this, home, mad::Role::kSubnetManager, store) {}

DeviceSpec Stage::any_make() {
  constexpr std::array kSpeeds{mad::Speed::kQdr, mad::Speed::kHdr, mad::Speed::kNdr, mad::Speed::kXdr};
  return {.port = {{4, dice.pick(kSpeeds)}, dice.between(4, 5), dice.between(3, 4)},
          // Ranks and ties follow GUIDs, so a new switch must be able to come first.
          .guid = Guid{dice.next() << 8},
          .enhanced_port0 = dice.chance(0.3)};
}

Device& Stage::add_host() {
  const std::string name = "new" + std::to_string(fabric.devices().size());
  const unsigned ports = dice.between(1, 2);
  return dice.chance(0.1) ? fabric.add_router(name, ports, any_make())
                          : fabric.add_host(name, ports, any_make());
}

Device& Stage::add_switch() {
  return fabric.add_switch("newswitch" + std::to_string(fabric.devices().size()), 6, any_make());
}

DevicePort& Stage::build() {
  config.routing.threads = 1;
  config.routing.weigh_speeds = dice.chance(0.7);
  if (dice.chance(0.25)) config.discovery.sweeps_per_walk = 2;
  if (dice.chance(0.25)) config.sm.flap_hold = 1s;
  scheduler.work_time = [this] { return dice.up_to(dice.chance(0.1) ? 100ms : 1ms); };
  fabric.network.keep_log = false;

  ShapeSpec spec{any_make(), any_make()};
  spec.switches.guid = spec.hosts.guid = kNoGuid;
  DevicePort* first = &build_any_shape(fabric, dice, spec);
  std::vector<DevicePort*> ends;
  for (Device& device : fabric.devices()) {
    if (dice.chance(0.2)) {
      const PortSpec make = any_make().port;
      for (DevicePort& port : device.ports) port.spec = make;
    }
    ends.push_back(&device.end_port());
  }
  if (dice.chance(0.3)) first = dice.pick(ends);
  if (dice.chance(0.3)) {
    // Another manager has been here. Its LIDs may lie far apart, so that tables have several blocks.
    const unsigned stride = dice.between(1, 12);
    for (unsigned i = 0; i < ends.size(); ++i) ends[i]->lid = to_lid(1 + i * stride);
    bring_up(*dice.pick(ends));
  }
  return *first;
}

void Stage::trace(const std::string& what) const {
  if (!verbose) return;
  fmt::print(stderr, "{:12.6f} {}\n", std::chrono::duration<double>(scheduler.now() - began).count(), what);
}

}  // namespace weft::test
