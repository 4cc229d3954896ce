#pragma once

#include <cstddef>

#include "sm/routing/network.h"

namespace weft::routing {

/// Compares a network with the one for which the last full routing was made.
class Growth {
 public:
  Growth() = default;
  explicit Growth(const Network& planned)
      : switches_(planned.nodes.size()), hosts_(planned.host_count), cables_(planned.link_count / 2) {}

  /// Only net gains count, so what goes and returns never makes it true.
  [[nodiscard]] bool outgrown(const Network& network) const;

 private:
  std::size_t switches_ = 0;
  std::size_t hosts_ = 0;
  std::size_t cables_ = 0;
};

}  // namespace weft::routing
