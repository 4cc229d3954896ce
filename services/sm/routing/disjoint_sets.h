#pragma once

#include <numeric>
#include <vector>

#include "sm/routing/table.h"

namespace weft::routing {

/// Connected components of switches, each named by one of its members.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  SwitchId find(SwitchId node) {
    while (parent_[node] != node) node = parent_[node] = parent_[parent_[node]];
    return node;
  }

  /// False if they were joined already.
  bool join(SwitchId a, SwitchId b) {
    a = find(a);
    b = find(b);
    parent_[b] = a;
    return a != b;
  }

 private:
  std::vector<SwitchId> parent_;
};

}  // namespace weft::routing
