#pragma once

#include <chrono>

namespace sim {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;

constexpr Time kNever = Time::max();

}  // namespace sim
