// Has sm's own code publish the events that ibsim can't provoke, and prints each subject and payload on a
// line. tests/system/test_api.py holds them against api/.

#include <fmt/core.h>

#include "sm/events.h"
#include "support/shapes.h"
#include "support/world.h"

int main() {
  using namespace weft;
  test::World world;
  test::DevicePort& home = test::build_fat_tree(world.fabric, 2, 1, 1);
  const test::Surroundings sm(world, home, mad::Role::kSubnetManager);
  const test::Recorder recorder(world.bus, "weft.v1.>");

  sm::Events events(sm.context);
  events.subnet_up(fabric::Topology(), "");
  world.scheduler.run_for(std::chrono::seconds(1));
  const std::size_t first = recorder.messages.size();

  const fabric::NodeSummary node{Guid{1}, mad::NodeType::kCa, std::string(64, '\xff')};
  events.shape({.shape = {.renamed = {{node, "old \"name\"\n"}}}});
  events.routing_rejected("a credit loop");
  events.trap({.generic = false, .number = 0xcb20, .issuer = Lid{99}}, nullptr, 3);
  world.scheduler.run_for(std::chrono::seconds(1));
  for (const bus::Message& message : std::span(recorder.messages).subspan(first)) {
    fmt::print("{} {}\n", message.subject, message.payload);
  }
}
