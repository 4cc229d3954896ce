// Scenes in which the simulation once found a fault. A seed would not keep them,
// since any change of timing sends it elsewhere.
#include <doctest/doctest.h>

#include "discovery/service.h"
#include "sm/service.h"
#include "support/checker.h"
#include "support/forwarding.h"
#include "support/memory_store.h"
#include "support/scene.h"
#include "support/shapes.h"
#include "support/world.h"

namespace weft::test {
namespace {

using namespace std::chrono_literals;
using mad::Method;
using mad::PortState;
namespace attribute = mad::attribute;

constexpr unsigned kRingSize = 6;

/// A ring with a host on each switch, under watch for loops.
struct Ring : World {
  Ring() {
    fabric.network.after_write = [this](const Arrival&) {
      if (first_loop.empty()) first_loop = find_loop(fabric);
    };
  }

  Device& at(unsigned index) { return fabric["switch" + std::to_string(index % kRingSize)]; }
  /// The end at switch `index` of the cable to the next.
  DevicePort& onward(unsigned index) {
    const auto leads_there = [&](const DevicePort& port) {
      return port.peer && port.peer->device == &at(index + 1);
    };
    return *std::ranges::find_if(at(index).ports, leads_there);
  }
  /// Lets what is wrong last a while, then mends the agents and requires a sound fabric.
  void endure() {
    scheduler.run_for(8s);
    fabric.network.filter = nullptr;
    for (Device& device : fabric.devices()) device.muted = false;
    scheduler.run_for(30s);
    CHECK(first_loop == "");
    CHECK(find_fault(fabric, home) == "");
  }
  void spoil(const Device& device, Fate fate, std::function<bool(const Arrival&)> affects) {
    fabric.network.filter = [&device, fate = std::move(fate), affects = std::move(affects)](
                                const Arrival& mad, Fate& its) {
      if (&mad.device() == &device && affects(mad)) its = fate;
    };
  }

  DevicePort& home = build_torus(fabric, kRingSize, 1, 1);
  MemoryStore store;
  Process<discovery::Service> discovery{*this, home, mad::Role::kSmpClient};
  Process<sm::Service> sm{*this, home, mad::Role::kSubnetManager, store};
  std::string first_loop;
};

/// Plays a scene on a fresh ring for each pair of a switch and a second place.
void for_each_pair(const std::function<void(Ring&, unsigned, unsigned)>& scene) {
  for (unsigned pair = 0; pair < kRingSize * kRingSize; ++pair) {
    CAPTURE(pair);
    Ring ring;
    scene(ring, pair / kRingSize, pair % kRingSize);
    ring.endure();
  }
}

bool is_table(const Arrival& mad) { return mad.header.attribute == attribute::kLinearForwardingTable; }

bool is_activation(const Arrival& mad) {
  return mad.is(Method::kSet, attribute::kPortInfo) && mad::PortInfo{mad.data}.state() == PortState::kActive;
}

TEST_CASE("no loop closes through a switch that has fallen silent and still forwards") {
  for_each_pair([](Ring& ring, unsigned silent, unsigned old_root) {
    bring_up(ring.at(old_root).port(0));
    ring.at(silent).muted = true;
  });
}

TEST_CASE("no loop closes through a table that can't be read") {
  for_each_pair([](Ring& ring, unsigned unreadable, unsigned old_root) {
    bring_up(ring.at(old_root).port(0));
    ring.spoil(ring.at(unreadable), {.refuse = mad::status::kInvalidValue}, is_table);
  });
}

TEST_CASE("no loop closes over a cable whose activation was not acknowledged") {
  for_each_pair([](Ring& ring, unsigned deaf, unsigned cut) {
    ring.spoil(ring.at(deaf), {.lose_reply = true}, is_activation);
    REQUIRE(ring.scheduler.run_until([&] { return ring.onward(deaf).state == PortState::kActive; }));
    ring.bus.delay = 400ms;
    ring.fabric.bounce(ring.onward(cut), 5s);
  });
}

TEST_CASE("a cable is not activated beside a switch whose old table would close a loop over it") {
  for (unsigned old_root = 0; old_root < kRingSize; ++old_root) {
    for_each_pair([old_root](Ring& ring, unsigned lagging, unsigned cut) {
      bring_up(ring.at(old_root).port(0));
      ring.fabric.bounce(ring.onward(cut), 1us);
      ring.spoil(ring.at(lagging), {.refuse = mad::status::kInvalidValue},
                 [](const Arrival& mad) { return is_table(mad) && mad.is_set(); });
    });
  }
}

TEST_CASE("a new term does not trust the old readings of ports that its walk could not read") {
  for (unsigned old_root = 0; old_root < kRingSize; ++old_root) {
    Ring ring;
    ring.sm.kill();
    ring.scheduler.run_for(1s);
    bring_up(ring.at(old_root).port(0));
    ring.fabric.network.filter = [](const Arrival& mad, Fate& fate) {
      const bool outer = (mad.header.modifier & 0xff) != 0 && mad.device().is_switch();
      if (outer && mad.header.attribute == attribute::kPortInfo) fate.refuse = mad::status::kInvalidValue;
    };
    ring.sm.restart();
    ring.endure();
  }
}

TEST_CASE_FIXTURE(Ring, "a cable from a switch to itself does not inherit the routes of an absent host") {
  scheduler.run_for(1s);
  fabric.unplug(at(2).port(1));
  scheduler.run_for(1s);
  fabric.plug(at(2).port(1), at(2).port(4));
  endure();
}

TEST_CASE_FIXTURE(Ring,
                  "a switch that can't be stopped from feeding a silent one does not hold up the rest") {
  bring_up(home);
  at(3).muted = true;
  spoil(at(2), {.refuse = mad::status::kInvalidValue}, [](const Arrival& mad) { return mad.is_set(); });
  Device& newcomer = fabric.add_host("newcomer");
  fabric.plug(newcomer, at(5));
  scheduler.run_for(15s);
  CHECK(forward(home, newcomer.port(1).lid, Lane::kData) == &newcomer.port(1));
  endure();
}

TEST_CASE_FIXTURE(Ring, "raising the top does not revive entries that were left above it") {
  bring_up(home);
  for (unsigned index = 0; index < kRingSize; ++index) {
    for (const Lid left : {Lid{40}, Lid{70}}) at(index).set_route(left, onward(index).number);
  }
  Device& newcomer = fabric.add_host("newcomer");
  newcomer.port(1).lid = Lid{100};
  fabric.plug(newcomer, at(3));
  endure();
  CHECK(at(0).lft_top == Lid{100});
}

TEST_CASE_FIXTURE(Ring, "running ends of a cable that differ in MTU are brought to agree") {
  bring_up(home);
  onward(1).neighbor_mtu = 3;
  at(2).port(1).neighbor_mtu = 3;
  endure();
  CHECK(fabric.network.complaints() == "");
}

}  // namespace
}  // namespace weft::test
