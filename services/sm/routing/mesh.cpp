#include "sm/routing/mesh.h"

#include <algorithm>

namespace weft::routing {

Mesh::Mesh(const Network& network) {
  std::vector<Port> peer_port;
  for (const Network::Node& node : network.nodes) {
    first.push_back(static_cast<LinkId>(peer.size()));
    hosts.push_back(node.hosts);
    for (std::size_t number = 0; number < node.links.size(); ++number) {
      const Link& link = node.links[number];
      if (!link.usable()) continue;
      peer.push_back(link.peer);
      peer_port.push_back(link.peer_port);
      port.push_back(static_cast<Port>(number));
      weight.push_back(link.weight);
    }
  }
  first.push_back(static_cast<LinkId>(peer.size()));

  reverse.reserve(peer.size());
  for (LinkId link = 0; link < peer.size(); ++link) {
    const auto far = std::lower_bound(port.begin() + first[peer[link]], port.begin() + first[peer[link] + 1],
                                      peer_port[link]);
    reverse.push_back(static_cast<LinkId>(far - port.begin()));
  }
}

std::vector<SwitchId> Mesh::neighbours(SwitchId node) const {
  std::vector<SwitchId> found(peer.begin() + first[node], peer.begin() + first[node + 1]);
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace weft::routing
