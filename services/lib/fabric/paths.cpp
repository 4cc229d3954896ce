#include "lib/fabric/paths.h"

#include <algorithm>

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
    if (child == nullptr) return;
    const auto hop = hops_.find(child->guid);
    if (hop != hops_.end() && hop->second.from == port.place()) cut(*child, orphans);
  });
}

bool Paths::shortens(unsigned depth, Guid node) const {
  const auto hop = hops_.find(node);
  return depth <= mad::kMaxHops && (hop == hops_.end() || depth < hop->second.depth);
}

void Paths::offer(PortRef exit, Offers& offers) const {
  const Node* next = exit ? exit.port().peer : nullptr;
  if (next == nullptr || !next->is_switch() || !leads_on(exit)) return;
  const auto hop = hops_.find(exit.node->guid);
  if (hop != hops_.end() && shortens(hop->second.depth + 1, next->guid)) {
    offers.emplace(hop->second.depth + 1, exit.place(), next->guid);
  }
}

/// Takes the best offers, and passes the gain on to all that lies behind them.
void Paths::spread(Offers& offers) {
  while (!offers.empty()) {
    const auto [depth, from, guid] = offers.extract(offers.begin()).value();
    if (!shortens(depth, guid)) continue;
    hops_[guid] = {from, depth};
    for_each_port(*topology_.find(guid), [&](PortRef exit) { offer(exit, offers); });
  }
}

void Paths::take_shortcut(PortRef end) {
  Offers offers;
  offer(end, offers);
  offer(end.far_end(), offers);
  spread(offers);
}

std::vector<Guid> Paths::mend(std::span<const Guid> touched) {
  std::set<Guid> candidates(touched.begin(), touched.end());
  std::vector<Guid> orphans;
  for (const Guid guid : candidates) {
    const auto hop = hops_.find(guid);
    if (hop == hops_.end()) continue;
    const Node* node = topology_.find(guid);
    if (node == nullptr) {
      hops_.erase(hop);
    } else if (!holds(*node, hop->second)) {
      cut(*node, orphans);
    }
  }
  candidates.insert(orphans.begin(), orphans.end());
  Offers offers;
  for (const Guid guid : candidates) {
    const Node* node = topology_.find(guid);
    if (node == nullptr) continue;
    if (guid == topology_.home().node) offers.emplace(0, Place{}, guid);
    for_each_port(*node, [&](PortRef port) { offer(port.far_end(), offers); });
  }
  spread(offers);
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
