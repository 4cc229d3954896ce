#pragma once

#include <vector>

#include "lib/bus/messages.h"
#include "sa/forwarding.h"

namespace weft::sa {

/// A port that can be addressed, by one of its LIDs.
struct Endpoint {
  fabric::PortRef port;
  Lid lid{};

  explicit operator bool() const { return static_cast<bool>(port); }
};

/// All that answers are made from: sa's own copy of what sm has published.
struct Snapshot {
  fabric::Topology topology;
  Forwarding tables;
  bus::SubnetFacts facts;

  /// False, and nothing has changed, if the update doesn't fit.
  bool apply(const bus::Subnet& update);

  /// Empty unless `port` is an attached end port with a LID.
  [[nodiscard]] Endpoint endpoint(fabric::PortRef port) const;
  /// By any LID in the port's range.
  [[nodiscard]] Endpoint find(Lid lid) const;
  [[nodiscard]] Endpoint find(Guid port_guid) const { return endpoint(topology.find_port(port_guid)); }
  /// These two are in the order of their base LIDs.
  [[nodiscard]] std::vector<Endpoint> endpoints(const fabric::Node& node) const;
  [[nodiscard]] std::vector<Endpoint> endpoints() const;
};

}  // namespace weft::sa
