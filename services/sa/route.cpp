#include "sa/route.h"

#include <algorithm>
#include <limits>

#include "sa/scale.h"

namespace weft::sa {
namespace {

using fabric::PortRef;

/// The least MTU and rate of the ports passed. A value that a port doesn't state sets no limit.
class Bottleneck {
 public:
  void pass(PortRef port) {
    const mad::PortInfo& info = port.port().info;
    limit_mtu(info.mtu_cap());
    if (port.number != kManagementPort) limit_mtu(info.neighbor_mtu());
    // A base port 0 has no link, so its width and speed mean nothing.
    if (port.number == kManagementPort && !port.node->switch_info.enhanced_port0()) return;
    if (const std::uint32_t mbps = port.node->rate(port.number).mbps(); mbps != 0) {
      mbps_ = std::min(mbps_, mbps);
    }
  }

  [[nodiscard]] PathLimits limits(bool reversible) const {
    return {code_at_most(Scale::kMtu, mtu_ == kUnstated ? 0 : mtu_),
            code_at_most(Scale::kRate, mbps_ == kUnstated ? 0 : mbps_), reversible};
  }

 private:
  static constexpr std::uint32_t kUnstated = std::numeric_limits<std::uint32_t>::max();

  void limit_mtu(unsigned code) {
    if (mad::mtu_bytes(code) != 0) mtu_ = std::min(mtu_, code);
  }

  std::uint32_t mtu_ = kUnstated;
  std::uint32_t mbps_ = kUnstated;
};

/// Armed counts: a host may ask as soon as its port is Active, before that news has come from sm.
bool carries_data(PortRef port) { return port.port().info.state() >= mad::PortState::kArmed; }

/// The port by which a switch forwards `lid`, if it does.
PortRef forward(const Snapshot& snapshot, const fabric::Node& node, Lid lid) {
  if (lid > node.switch_info.lft_top()) return {};
  const PortNum out = port_num(snapshot.tables.port(node.guid, lid));
  return node.has_port(out) ? PortRef{&node, out} : PortRef{};
}

/// Whether a packet gets there. `bottleneck` passes every cable on the way.
bool walk(const Snapshot& snapshot, PortRef from, Endpoint to, Bottleneck& bottleneck) {
  PortRef at = from;
  // Bounded, since tables that sm found on the switches may hold a loop.
  for (std::size_t hops = 0; hops <= snapshot.topology.switch_count(); ++hops) {
    const PortRef out = at.node->is_switch() ? forward(snapshot, *at.node, to.lid) : at;
    at = out ? out.far_end() : PortRef{};
    if (!at || !carries_data(out) || !carries_data(at)) return false;
    bottleneck.pass(out);
    bottleneck.pass(at);
    if (!at.node->is_switch()) return at == to.port;
    if (at.node == to.port.node) return forward(snapshot, *at.node, to.lid) == to.port;
  }
  return false;
}

}  // namespace

std::optional<PathLimits> trace(const Snapshot& snapshot, Endpoint from, Endpoint to) {
  Bottleneck there;
  there.pass(from.port);
  if (from.port == to.port) return there.limits(true);
  there.pass(to.port);
  if (!walk(snapshot, from.port, to, there)) return std::nullopt;
  Bottleneck both_ways = there;
  return walk(snapshot, to.port, from, both_ways) ? both_ways.limits(true) : there.limits(false);
}

}  // namespace weft::sa
