#pragma once

#include "gateway/mirror.h"

// Finds what a client named, or throws a Problem.
namespace weft::gateway {

inline constexpr std::size_t kMaxCandidates = 100;

/// `name` is a node GUID, a port GUID, `lid:N`, a node description or a host name: the first that fits.
const fabric::Node& resolve_node(const Mirror& mirror, std::string_view name);

fabric::PortRef resolve_port(const Mirror& mirror, std::string_view node_name, std::string_view number);

}  // namespace weft::gateway
