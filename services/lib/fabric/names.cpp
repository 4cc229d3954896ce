#include "lib/fabric/names.h"

#include "lib/runtime/log.h"

namespace weft::fabric {

std::string to_string(Guid guid) { return fmt::format("{:#018x}", raw(guid)); }

std::string_view to_string(mad::NodeType type) {
  if (type == mad::NodeType::kSwitch) return "switch";
  return type == mad::NodeType::kRouter ? "router" : "ca";
}

std::string_view to_string(mad::PortState state) {
  constexpr std::array<std::string_view, 5> kNames{"down", "down", "init", "armed", "active"};
  return kNames.at(raw(state));
}

std::string describe(const Topology& topology, Guid node) {
  const Node* found = topology.find(node);
  return found != nullptr ? fmt::format("{} ({})", log::quoted(found->name), to_string(node))
                          : to_string(node);
}

std::string describe(const Topology& topology, Place place) {
  return fmt::format("{} port {}", describe(topology, place.node), raw(place.port));
}

}  // namespace weft::fabric
