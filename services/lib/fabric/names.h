#pragma once

#include <string>
#include <string_view>

#include "lib/fabric/topology.h"

namespace weft::fabric {

/// `0x` and 16 hex digits.
std::string to_string(Guid guid);
/// "switch", "ca" or "router".
std::string_view to_string(mad::NodeType type);
/// "down", "init", "armed" or "active".
std::string_view to_string(mad::PortState state);

/// For people, and safe in a log: `"leaf5" (0x...)`, or the bare GUID of a node that is not there.
std::string describe(const Topology& topology, Guid node);
std::string describe(const Topology& topology, Place place);

}  // namespace weft::fabric
