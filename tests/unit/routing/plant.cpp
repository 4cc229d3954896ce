#include "routing/plant.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

namespace weft::routing::test {
namespace {

template <class T>
T& any_of(std::vector<T>& values, Random& random) {
  return values[pick(random, values.size())];
}

std::vector<char> reachable(const Plant& plant) {
  std::vector<char> reached(plant.switches.size());
  const auto first = std::ranges::find_if(plant.switches, &Plant::Switch::powered);
  if (first == plant.switches.end()) return reached;
  reached[first - plant.switches.begin()] = 1;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Plant::Cable& cable : plant.cables) {
      if (!cable.plugged || reached[cable.a] == reached[cable.b]) continue;
      if (!plant.switches[cable.a].powered || !plant.switches[cable.b].powered) continue;
      reached[cable.a] = reached[cable.b] = 1;
      grew = true;
    }
  }
  return reached;
}

void disturb_cable(Plant& plant, Random& random) {
  Plant::Cable& cable = any_of(plant.cables, random);
  switch (pick(random, 8)) {
    case 0:
      cable.avoid = !cable.avoid;
      break;
    case 1:
      cable.active = false;
      break;
    case 2:
      cable.mbps = cable.mbps == 200'000 ? 50'000 : 200'000;
      break;
    case 3: {
      Plant::Cable& other = any_of(plant.cables, random);
      std::swap(cable.b, other.b);
      std::swap(cable.b_port, other.b_port);
      cable.active = other.active = false;
      break;
    }
    default:
      cable.plugged = !cable.plugged;
      cable.active = false;
  }
}

void disturb_host(Plant& plant, Random& random) {
  const std::size_t index = pick(random, plant.hosts.size());
  Plant::Host& host = plant.hosts[index];
  switch (pick(random, 8)) {
    case 0:
      host.endpoint.lid = plant.fresh_lid();
      break;
    case 1:
      std::swap(host.endpoint.lid, any_of(plant.hosts, random).endpoint.lid);
      break;
    case 2:
      host.at = pick(random, plant.switches.size());
      host.endpoint.port = port_num(++plant.switches[host.at].ports_used);
      break;
    case 3: {
      const std::size_t peer = pick(random, plant.switches.size());
      const PortNum peer_port = port_num(++plant.switches[peer].ports_used);
      plant.cables.push_back(
          {.a = host.at, .b = peer, .a_port = host.endpoint.port, .b_port = peer_port, .active = false});
      plant.hosts.erase(plant.hosts.begin() + static_cast<std::ptrdiff_t>(index));
      break;
    }
    default:
      host.plugged = !host.plugged;
  }
}

void disturb_switch(Plant& plant, Random& random) {
  const std::size_t index = pick(random, plant.switches.size());
  Plant::Switch& node = plant.switches[index];
  if (pick(random, 5) == 0) {
    node.lid = pick(random, 3) == 0 ? kNoLid : plant.fresh_lid();
    return;
  }
  node.powered = !node.powered;
  for (Plant::Cable& cable : plant.cables) cable.active &= cable.a != index && cable.b != index;
}

void extend(Plant& plant, Random& random) {
  const std::size_t old = plant.switches.size();
  switch (pick(random, 3)) {
    case 0:
      plant.add_hosts(pick(random, old), 1);
      break;
    case 1: {
      const std::size_t a = pick(random, old);
      plant.add_cable(a, pick(random, old)).active = false;
      break;
    }
    default:
      const std::size_t added = plant.add_switch();
      plant.switches[added].lid = plant.fresh_lid();
      plant.add_hosts(added, pick(random, 3));
      for (std::size_t i = pick(random, 3); i < 3; ++i)
        plant.add_cable(added, pick(random, old)).active = false;
  }
}

void mend_something(Plant& plant, Random& random) {
  for (Plant::Switch& node : plant.switches) node.powered |= pick(random, 2) == 0;
  for (Plant::Cable& cable : plant.cables) {
    if (pick(random, 2) == 0) continue;
    cable.plugged = true;
    cable.avoid = false;
  }
}

}  // namespace

unsigned seeds(unsigned usual) {
  const char* factor = std::getenv("WEFT_SEED_FACTOR");
  return factor ? usual * static_cast<unsigned>(std::stoul(factor)) : usual;
}

std::size_t Plant::add_switch() {
  switches.push_back({.guid = Guid{0x1000 + switches.size()}});
  return switches.size() - 1;
}

Plant::Cable& Plant::add_cable(std::size_t a, std::size_t b) {
  return cables.emplace_back(
      Cable{a, b, port_num(++switches[a].ports_used), port_num(++switches[b].ports_used)});
}

void Plant::add_hosts(std::size_t at, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const Lid lid = fresh_lid();
    hosts.push_back(
        {at,
         {.port = port_num(++switches[at].ports_used), .lid = lid, .name = "h" + std::to_string(raw(lid))}});
  }
}

void Plant::address_switches() {
  for (Switch& node : switches) {
    if (node.lid == kNoLid) node.lid = fresh_lid();
  }
}

void Plant::set_active(bool active) {
  for (Cable& cable : cables) cable.active = active;
}

Specs Plant::specs() const {
  const std::vector<char> reached = reachable(*this);
  std::vector<SwitchSpec> all;
  all.reserve(switches.size());
  for (const Switch& node : switches) all.push_back({node.guid, node.lid});
  for (const Cable& c : cables) {
    if (!c.plugged || !reached[c.a] || !reached[c.b]) continue;
    all[c.a].trunks.push_back({c.a_port, switches[c.b].guid, c.b_port, c.mbps, c.active, c.avoid});
    all[c.b].trunks.push_back({c.b_port, switches[c.a].guid, c.a_port, c.mbps, c.active, c.avoid});
  }
  for (const Host& host : hosts) {
    if (host.plugged) all[host.at].endpoints.push_back(host.endpoint);
  }
  Specs specs;
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::ranges::sort(all[i].trunks, {}, &Trunk::port);
    std::ranges::sort(all[i].endpoints, {}, &Endpoint::port);
    if (reached[i]) specs[switches[i].guid] = std::move(all[i]);
  }
  return specs;
}

Changes Plant::report() {
  const Specs before = std::exchange(reported, specs());
  Changes changes;
  for (const auto& [guid, spec] : reported) {
    if (!before.contains(guid) || before.at(guid) != spec) changes.switches.push_back(spec);
  }
  for (const auto& [guid, spec] : before) {
    if (!reported.contains(guid)) changes.removed.push_back(guid);
  }
  return changes;
}

Plant two_level_tree(std::size_t leaves, std::size_t spines, std::size_t hosts_per_leaf) {
  Plant plant;
  for (std::size_t i = 0; i < leaves + spines; ++i) plant.add_switch();
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
    plant.add_hosts(leaf, hosts_per_leaf);
    for (std::size_t spine = 0; spine < spines; ++spine) plant.add_cable(leaf, leaves + spine);
  }
  plant.address_switches();
  return plant;
}

Plant three_level_tree(std::size_t radix, std::size_t pods) {
  const std::size_t half = radix / 2;
  const std::size_t leaves = pods * half;
  Plant plant;
  for (std::size_t i = 0; i < 2 * leaves + half * half; ++i) plant.add_switch();
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
    plant.add_hosts(leaf, half);
    for (std::size_t plane = 0; plane < half; ++plane)
      plant.add_cable(leaf, leaves + leaf / half * half + plane);
  }
  for (std::size_t spine = 0; spine < leaves; ++spine) {
    for (std::size_t core = 0; core < half; ++core)
      plant.add_cable(leaves + spine, 2 * leaves + spine % half * half + core);
  }
  plant.address_switches();
  return plant;
}

Plant torus(std::size_t width, std::size_t height, std::size_t hosts_per_switch) {
  Plant plant;
  for (std::size_t i = 0; i < width * height; ++i) plant.add_hosts(plant.add_switch(), hosts_per_switch);
  for (std::size_t i = 0; i < width * height; ++i) {
    plant.add_cable(i, i / width * width + (i + 1) % width);
    if (height > 1) plant.add_cable(i, (i + width) % (width * height));
  }
  plant.address_switches();
  return plant;
}

Plant tangle(Random& random, std::size_t switches) {
  Plant plant;
  for (std::size_t i = 0; i < switches; ++i) {
    plant.add_switch();
    plant.switches[i].guid = Guid{(std::uint64_t{random()} << 16) + i + 1};
    if (pick(random, 6) != 0) plant.switches[i].lid = plant.fresh_lid();
    plant.add_hosts(i, pick(random, 4));
    plant.last_lid += static_cast<unsigned>(pick(random, 12));
    if (i > 0) plant.add_cable(i, pick(random, i));
  }
  for (std::size_t extra = pick(random, 2 * switches); extra > 0; --extra) {
    const std::size_t a = pick(random, switches);
    plant.add_cable(a, pick(random, switches)).mbps = pick(random, 4) == 0 ? 100'000 : 200'000;
  }
  for (Plant::Host& host : plant.hosts) host.endpoint.host = pick(random, 10) != 0;
  return plant;
}

Plant any_plant(Random& random) {
  const std::size_t size = pick(random, 4);
  switch (pick(random, 5)) {
    case 0:
      return two_level_tree(3 + size, 3, 3);
    case 1:
      return three_level_tree(4 + size / 3 * 2, 3);
    case 2:
      return torus(3 + size, 1 + pick(random, 3), 2);
    default:
      return tangle(random, 2 + pick(random, 16));
  }
}

void disturb(Plant& plant, Random& random) {
  const std::size_t kind = pick(random, 12);
  if (kind < 5 && !plant.cables.empty()) {
    disturb_cable(plant, random);
  } else if (kind < 7 && !plant.hosts.empty()) {
    disturb_host(plant, random);
  } else if (kind < 9) {
    disturb_switch(plant, random);
  } else if (kind < 10) {
    mend_something(plant, random);
  } else {
    extend(plant, random);
  }
}

void stir(Plant& plant, Random& random) {
  for (Plant::Cable& cable : plant.cables) cable.active |= cable.plugged && pick(random, 2) == 0;
  for (std::size_t changes = pick(random, 4); changes > 0; --changes) disturb(plant, random);
}

}  // namespace weft::routing::test
