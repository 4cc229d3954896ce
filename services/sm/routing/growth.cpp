#include "sm/routing/growth.h"

#include <algorithm>

namespace weft::routing {
namespace {

/// Hosts or cables may grow by one in so many.
constexpr std::size_t kSlack = 256;

bool exceeds(std::size_t count, std::size_t planned) { return count > planned + planned / kSlack; }

/// A repair ranks a new switch last, where no traffic can pass through it.
bool is_for_transit(const Network::Node& node) {
  const auto first = std::ranges::find_if(node.links, &Link::usable);
  return node.hosts == 0 && std::ranges::any_of(node.links, [&](const Link& link) {
           return link.usable() && link.peer != first->peer;
         });
}

}  // namespace

bool Growth::outgrown(const Network& network) const {
  if (exceeds(network.host_count, hosts_) || exceeds(network.link_count / 2, links_ / 2)) return true;
  return std::any_of(network.nodes.begin() + static_cast<std::ptrdiff_t>(switches_), network.nodes.end(),
                     is_for_transit);
}

}  // namespace weft::routing
