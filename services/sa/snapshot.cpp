#include "sa/snapshot.h"

#include <algorithm>

namespace weft::sa {
namespace {

constexpr unsigned kMaxLmc = 7;

void collect(const Snapshot& snapshot, const fabric::Node& node, std::vector<Endpoint>& into) {
  for_each_port(node, [&](fabric::PortRef port) {
    if (const Endpoint found = snapshot.endpoint(port)) into.push_back(found);
  });
}

}  // namespace

bool Snapshot::apply(const bus::Subnet& update) {
  if (!fabric::apply(topology, update.topology)) return false;
  facts = update.facts;
  return true;
}

Endpoint Snapshot::endpoint(fabric::PortRef port) const {
  if (!port || !port.is_end_port() || !topology.attached(port)) return {};
  const Lid lid = port.port().info.lid();
  return is_unicast(lid) ? Endpoint{port, lid} : Endpoint{};
}

Endpoint Snapshot::find(Lid lid) const {
  for (unsigned lmc = 0; lmc <= kMaxLmc; ++lmc) {
    const fabric::PortRef port = topology.find_lid(to_lid(raw(lid) >> lmc << lmc));
    if (port && port.port().info.lmc() >= lmc) return {port, lid};
  }
  return {};
}

std::vector<Endpoint> Snapshot::endpoints(const fabric::Node& node) const {
  std::vector<Endpoint> found;
  collect(*this, node, found);
  std::ranges::sort(found, {}, &Endpoint::lid);
  return found;
}

std::vector<Endpoint> Snapshot::endpoints() const {
  std::vector<Endpoint> found;
  for (const auto& entry : topology.nodes()) collect(*this, entry.second, found);
  std::ranges::sort(found, {}, &Endpoint::lid);
  return found;
}

}  // namespace weft::sa
