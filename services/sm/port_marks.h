#pragma once

#include <unordered_map>
#include <vector>

#include "lib/fabric/node.h"

namespace weft::sm {

/// Sets of ports, one for each bit of `Mark`. A switch's ports share a cache line, where a hash set of places
/// would cost several misses for each port of a bring-up.
template <class Mark>
class PortMarks {
 public:
  [[nodiscard]] bool has(fabric::Place place, Mark mark) const {
    const auto found = nodes_.find(place.node);
    return found != nodes_.end() && raw(place.port) < found->second.size() &&
           (found->second[raw(place.port)] & raw(mark)) != 0;
  }

  /// These two return whether they changed anything.
  bool add(fabric::Place place, Mark mark) {
    if (has(place, mark)) return false;
    std::vector<std::uint8_t>& ports = nodes_[place.node];
    if (ports.size() <= raw(place.port)) ports.resize(raw(place.port) + 1);
    ports[raw(place.port)] |= raw(mark);
    return true;
  }

  bool remove(fabric::Place place, Mark mark) {
    if (!has(place, mark)) return false;
    nodes_.at(place.node)[raw(place.port)] ^= raw(mark);
    return true;
  }

 private:
  std::unordered_map<Guid, std::vector<std::uint8_t>> nodes_;
};

}  // namespace weft::sm
