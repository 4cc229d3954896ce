#pragma once

#include <algorithm>
#include <cstddef>
#include <future>
#include <vector>

namespace weft::routing {

/// Calls `work(begin, end)` for consecutive shares of [0, count), each on its own thread.
template <class Work>
void in_parallel(unsigned threads, std::size_t count, const Work& work) {
  const std::size_t shares = std::max<std::size_t>(1, std::min<std::size_t>(threads, count));
  std::vector<std::future<void>> others;
  for (std::size_t share = 1; share < shares; ++share) {
    others.push_back(
        std::async(std::launch::async, work, count * share / shares, count * (share + 1) / shares));
  }
  work(std::size_t{0}, count / shares);
  for (auto& other : others) other.get();
}

}  // namespace weft::routing
