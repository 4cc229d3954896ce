#include "discovery/map.h"

#include <algorithm>

#include "lib/runtime/log.h"

namespace weft::discovery {

using fabric::Node;
using fabric::Place;
using fabric::PortRef;

namespace {

template <class Value>
void erase_node(std::map<Place, Value>& by_place, Guid node) {
  by_place.erase(by_place.lower_bound({node, PortNum{0}}), by_place.upper_bound({node, PortNum{255}}));
}

}  // namespace

bool Map::record(PortRef port, const mad::PortInfo& info, Time read_at, Guid port_guid) {
  if (read_at < port.port().read_at) return false;
  topology_.set_port(port, port_guid != kNoGuid ? port_guid : port.port().guid, info, read_at);
  on_change_();
  return true;
}

void Map::record(const Node& node, const mad::SwitchInfo& info, Time read_at) {
  if (read_at < node.switch_read_at) return;
  topology_.set_switch_info(node, info, read_at);
  on_change_();
}

void Map::rename(const Node& node, std::string name) {
  if (name == node.name) return;
  topology_.set_name(node, std::move(name));
  on_change_();
}

const Node& Map::add(const fabric::NodeUpdate& node, PortRef from) {
  const Node& added = topology_.add(node.info, node.name);
  if (added.is_switch()) topology_.set_switch_info(added, node.switch_info, node.switch_read_at);
  for (const fabric::PortUpdate& port : node.ports) {
    topology_.set_port({&added, port.number}, port.guid, port.info, port.read_at);
  }
  const PortRef entry{&added, node.info.local_port()};
  if (from) {
    link(from, entry);
  } else {
    topology_.set_home(entry.place());
    paths_.mend(std::array{added.guid});
  }
  on_change_();
  return added;
}

void Map::link(PortRef a, PortRef b) {
  topology_.link(a, b);
  paths_.take_shortcut(a);
  settle(a.place());
  settle(b.place());
  on_change_();
}

void Map::detach(PortRef port, Loss& loss) {
  const PortRef far = port.far_end();
  if (!far) return;
  topology_.unlink(port);
  if (paths_.leads_on(far)) {
    loss.loose_ends.push_back(far.place());
    return;
  }
  const bool cabled =
      std::ranges::any_of(far.node->ports, [](const fabric::Port& other) { return other.peer; });
  if (!cabled && far.node->guid != topology_.home().node && far.node != port.node) {
    remove(*far.node);
    return;
  }
  // It can't be asked any more, and for this subnet it is down.
  mad::PortInfo info = far.port().info;
  info.set_state(mad::PortState::kDown);
  topology_.set_port(far, far.port().guid, info, std::max(far.port().read_at, port.port().read_at));
}

void Map::remove(const Node& node) {
  erase_node(sightings_, node.guid);
  erase_node(findings_, node.guid);
  topology_.remove(node);
}

Map::Loss Map::unlink(PortRef port) {
  Loss loss;
  const std::array ends{port.node->guid, port.far_end().node->guid};
  detach(port, loss);
  for (const Guid guid : paths_.mend(ends)) {
    const Node* node = topology_.find(guid);
    if (node == nullptr || !node->is_switch()) continue;
    if (paths_.to({node, kManagementPort})) {
      loss.rerouted.push_back(guid);
      continue;
    }
    for_each_port(*node, [&](PortRef end) { detach(end, loss); });
    remove(*node);
  }
  std::erase_if(loss.loose_ends, [&](Place place) { return !topology_.find(place); });
  lost_cable_ = true;
  on_change_();
  return loss;
}

std::optional<mad::NodeInfo> Map::sighting(Place place) const {
  const auto found = sightings_.find(place);
  return found != sightings_.end() ? std::optional(found->second) : std::nullopt;
}

void Map::report(Place place, const Finding& finding) {
  if (!topology_.find(place)) return;
  if (finding.kind != Finding::Kind::kDuplicate) sightings_.erase(place);
  const auto [entry, added] = findings_.try_emplace(place, finding);
  if (!added && entry->second == finding) return;
  entry->second = finding;
  log::warning("{}", explain(topology_, place, finding).message);
  on_change_();
}

void Map::settle(Place place) {
  sightings_.erase(place);
  if (findings_.erase(place) != 0) on_change_();
}

void Map::forget_news() {
  lost_cable_ = false;
  journal_ = {};
}

fabric::TopologyUpdate Map::take_news() {
  lost_cable_ = false;
  return take_update(topology_, journal_);
}

}  // namespace weft::discovery
