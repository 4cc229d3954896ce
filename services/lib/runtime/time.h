#pragma once

#include <chrono>

namespace weft {

/// The monotonic clock is the host's, so the services of one pod can compare their times.
using Time = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;
using WallTime = std::chrono::system_clock::time_point;

}  // namespace weft
