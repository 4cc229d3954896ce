#include "lib/fabric/paths.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace weft::fabric {

bool Paths::holds(const Node& node, const Hop& hop) const {
  if (hop.from == Place{}) return node.guid == topology_.home().node;
  const PortRef exit = topology_.find(hop.from);
  return node.is_switch() && exit && exit.port().peer == &node;
}

void Paths::cut(const Node& node, std::vector<Guid>& orphans) {
  hops_.erase(node.guid);
  orphans.push_back(node.guid);
  for_each_port(node, [&](PortRef port) {
    const Node* child = port.port().peer;
    const auto hop = child != nullptr ? hops_.find(child->guid) : hops_.end();
    if (hop != hops_.end() && hop->second.from == port.place()) cut(*child, orphans);
  });
}

/// Joins the candidates, and all that lies behind them, by shortest routes.
void Paths::grow(std::span<const Guid> candidates) {
  std::set<std::tuple<unsigned, Place, Guid>> offers;
  const auto offer = [&](PortRef exit) {
    const Node* next = exit ? exit.port().peer : nullptr;
    if (next == nullptr || !next->is_switch() || hops_.contains(next->guid) || !leads_on(exit)) return;
    const auto hop = hops_.find(exit.node->guid);
    if (hop != hops_.end()) offers.emplace(hop->second.depth + 1, exit.place(), next->guid);
  };
  for (const Guid guid : candidates) {
    const Node* node = topology_.find(guid);
    if (node == nullptr || hops_.contains(guid)) continue;
    if (guid == topology_.home().node) offers.emplace(0, Place{}, guid);
    for_each_port(*node, [&](PortRef port) { offer(port.far_end()); });
  }
  while (!offers.empty()) {
    const auto [depth, from, guid] = offers.extract(offers.begin()).value();
    if (hops_.contains(guid)) continue;
    if (depth > mad::kMaxHops) return;
    at_limit_ = at_limit_ || depth == mad::kMaxHops;
    hops_[guid] = {from, depth};
    for_each_port(*topology_.find(guid), offer);
  }
}

std::vector<Guid> Paths::mend(std::span<const Guid> touched) {
  std::vector<Guid> orphans;
  for (const Guid guid : touched) {
    const auto hop = hops_.find(guid);
    if (hop == hops_.end()) continue;
    const Node* node = topology_.find(guid);
    if (node == nullptr) {
      hops_.erase(hop);
    } else if (!holds(*node, hop->second)) {
      cut(*node, orphans);
    }
  }
  std::vector<Guid> candidates = orphans;
  candidates.insert(candidates.end(), touched.begin(), touched.end());
  grow(candidates);
  if (std::exchange(at_limit_, false)) {
    // Routes that have outlived changes may be longer than they need be, and keep nodes out of reach.
    const auto before = std::exchange(hops_, {});
    grow(std::array{topology_.home().node});
    if (hops_ == before) return orphans;
    for (const auto& entry : before) orphans.push_back(entry.first);
  }
  return orphans;
}

/// The port that leads into `port`'s node; an empty place for the home port itself.
std::optional<Place> Paths::entry(PortRef port) const {
  if (leads_on(port)) {
    const auto hop = hops_.find(port.node->guid);
    return hop != hops_.end() ? std::optional(hop->second.from) : std::nullopt;
  }
  const PortRef far = port.far_end();
  const auto hop = far && leads_on(far) ? hops_.find(far.node->guid) : hops_.end();
  if (hop == hops_.end() || hop->second.depth == mad::kMaxHops) return std::nullopt;
  return far.place();
}

std::optional<mad::DirectedPath> Paths::to(PortRef port) const {
  const std::optional<Place> last = port ? entry(port) : std::nullopt;
  if (!last) return std::nullopt;
  std::array<PortNum, mad::kMaxHops> backwards;
  std::size_t count = 0;
  for (Place exit = *last; exit != Place{}; exit = hops_.at(exit.node).from)
    backwards.at(count++) = exit.port;
  mad::DirectedPath path;
  while (count > 0) path.push_back(backwards[--count]);
  return path;
}

std::vector<Place> Paths::exits(PortRef port) const {
  std::vector<Place> exits;
  for (Place exit = entry(port).value_or(Place{}); exit != Place{}; exit = hops_.at(exit.node).from) {
    exits.push_back(exit);
  }
  std::ranges::reverse(exits);
  return exits;
}

}  // namespace weft::fabric
