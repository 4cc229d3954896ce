#include "support/shapes.h"

namespace weft::test {
namespace {

/// Switches and the cables between them, collected first so that each switch gets the ports that it needs.
class Plan {
 public:
  /// Returns the index of the first.
  unsigned add(const std::string& stem, unsigned count, unsigned hosts_each) {
    const auto first = static_cast<unsigned>(switches_.size());
    for (unsigned i = 0; i < count; ++i)
      switches_.push_back({stem + std::to_string(i), hosts_each, hosts_each});
    return first;
  }

  void join(unsigned a, unsigned b) {
    if (a == b) return;
    cables_.emplace_back(a, b);
    ++switches_.at(a).ports;
    ++switches_.at(b).ports;
  }

  DevicePort& build(MemoryFabric& fabric, const ShapeSpec& spec) const {
    std::vector<Device*> built;
    std::vector<Device*> hosts;
    for (const Switch& each : switches_) {
      built.push_back(&fabric.add_switch(each.name, each.ports + spec.spare_ports, spec.switches));
      for (unsigned i = 0; i < each.hosts; ++i) {
        hosts.push_back(&fabric.add_host("host" + std::to_string(hosts.size()), 1, spec.hosts));
        fabric.plug(*hosts.back(), *built.back());
      }
    }
    for (const auto& [a, b] : cables_) fabric.plug(*built[a], *built[b]);
    return hosts.at(0)->port(1);
  }

 private:
  struct Switch {
    std::string name;
    unsigned hosts;
    unsigned ports;
  };

  std::vector<Switch> switches_;
  std::vector<std::pair<unsigned, unsigned>> cables_;
};

}  // namespace

DevicePort& build_line(MemoryFabric& fabric, unsigned switches, unsigned hosts_each, const ShapeSpec& spec) {
  Plan plan;
  plan.add("switch", switches, hosts_each);
  for (unsigned i = 1; i < switches; ++i) plan.join(i - 1, i);
  return plan.build(fabric, spec);
}

DevicePort& build_fat_tree(MemoryFabric& fabric, unsigned leaves, unsigned spines, unsigned hosts_each,
                           const ShapeSpec& spec) {
  Plan plan;
  plan.add("leaf", leaves, hosts_each);
  const unsigned first_spine = plan.add("spine", spines, 0);
  for (unsigned leaf = 0; leaf < leaves; ++leaf) {
    for (unsigned spine = 0; spine < spines; ++spine) plan.join(leaf, first_spine + spine);
  }
  return plan.build(fabric, spec);
}

DevicePort& build_fat_tree3(MemoryFabric& fabric, unsigned pods, unsigned width, unsigned hosts_each,
                            const ShapeSpec& spec) {
  Plan plan;
  plan.add("leaf", pods * width, hosts_each);
  const unsigned first_spine = plan.add("spine", pods * width, 0);
  const unsigned first_core = plan.add("core", width * width, 0);
  for (unsigned i = 0; i < pods * width; ++i) {
    for (unsigned up = 0; up < width; ++up) plan.join(i, first_spine + i / width * width + up);
  }
  for (unsigned i = 0; i < pods * width; ++i) {
    for (unsigned up = 0; up < width; ++up) plan.join(first_spine + i, first_core + i % width * width + up);
  }
  return plan.build(fabric, spec);
}

DevicePort& build_torus(MemoryFabric& fabric, unsigned columns, unsigned rows, unsigned hosts_each,
                        const ShapeSpec& spec) {
  Plan plan;
  plan.add("switch", columns * rows, hosts_each);
  for (unsigned i = 0; i < columns * rows; ++i) {
    plan.join(i, i / columns * columns + (i + 1) % columns);
    plan.join(i, (i + columns) % (columns * rows));
  }
  return plan.build(fabric, spec);
}

DevicePort& build_random(MemoryFabric& fabric, Dice& dice, unsigned switches, unsigned extra_cables,
                         unsigned hosts_each, const ShapeSpec& spec) {
  Plan plan;
  plan.add("switch", switches, hosts_each);
  for (unsigned i = 1; i < switches; ++i) plan.join(dice.below(i), i);
  for (unsigned i = 0; i < extra_cables && switches > 1; ++i) {
    const unsigned a = dice.below(switches);
    plan.join(a, (a + dice.between(1, switches - 1)) % switches);
  }
  return plan.build(fabric, spec);
}

}  // namespace weft::test
