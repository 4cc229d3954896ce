#pragma once

#include <string>
#include <vector>

#include "lib/mad/ids.h"

namespace weft::mad {

/// A port of a local device, or the wish for one: there an empty or zero field means any.
struct LocalPort {
  std::string device;
  unsigned number = 0;
  Guid guid{};
  bool infiniband = true;

  [[nodiscard]] std::string describe() const;
};

/// The first InfiniBand port that fits, by device name and number. Its state plays no part, so that every
/// service makes the same choice. Throws StartError if there is none.
LocalPort choose_port(std::vector<LocalPort> present, const LocalPort& wish);

}  // namespace weft::mad
