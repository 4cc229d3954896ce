#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <vector>

#include "sm/routing/spec.h"

namespace weft::routing::test {

using Random = std::mt19937;
using Specs = std::map<Guid, SwitchSpec>;

/// A number below `count`, the same with every standard library.
inline std::size_t pick(Random& random, std::size_t count) { return random() % count; }

/// How many seeds a property test tries: its `usual` number, times WEFT_SEED_FACTOR if that is set.
unsigned seeds(unsigned usual);

/// A fabric that a test edits directly, and that reports itself as the subnet manager would.
struct Plant {
  struct Switch {
    Guid guid{};
    Lid lid{};
    bool powered = true;
    unsigned ports_used = 0;
  };

  struct Cable {
    std::size_t a = 0;
    std::size_t b = 0;
    PortNum a_port{};
    PortNum b_port{};
    std::uint32_t mbps = 200'000;
    bool plugged = true;
    bool active = true;
    bool avoid = false;
  };

  struct Host {
    std::size_t at = 0;
    Endpoint endpoint;
    bool plugged = true;
  };

  std::size_t add_switch();
  Cable& add_cable(std::size_t a, std::size_t b);
  void add_hosts(std::size_t at, std::size_t count);
  Lid fresh_lid() { return to_lid(++last_lid); }
  /// Gives LIDs to the switches that have none.
  void address_switches();
  void set_active(bool active);

  /// The part that the first powered switch reaches.
  [[nodiscard]] Specs specs() const;
  /// What changed since the last report.
  Changes report();

  std::vector<Switch> switches;
  std::vector<Cable> cables;
  std::vector<Host> hosts;
  unsigned last_lid = 0;
  Specs reported;
};

/// In both trees the leaves come first, and so do their cables, leaf by leaf.
Plant two_level_tree(std::size_t leaves, std::size_t spines, std::size_t hosts_per_leaf);
Plant three_level_tree(std::size_t radix, std::size_t pods);
Plant torus(std::size_t width, std::size_t height, std::size_t hosts_per_switch);
/// Connected, with parallel cables, cables from a switch to itself, switches without a LID or hosts,
/// aggregation nodes, mixed speeds and scattered LIDs.
Plant tangle(Random& random, std::size_t switches);
/// One of the above, small.
Plant any_plant(Random& random);

/// Makes one random change, of any kind that a fabric sees. A cable that comes is not active yet.
void disturb(Plant& plant, Random& random);
/// Activates some cables, and makes up to three changes.
void stir(Plant& plant, Random& random);

}  // namespace weft::routing::test
