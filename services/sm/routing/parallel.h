#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

namespace weft::routing {

/// Calls `work(i)` for every i below `count`, on up to `threads` threads. The calling thread does its
/// `own_task` and then joins in, so it hardly waits for a thread that finds no free core.
template <class Work, class Task>
void share_work(unsigned threads, std::size_t count, const Work& work, const Task& own_task) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(threads, count))
    helpers.push_back(std::async(std::launch::async, take_turns));
  own_task();
  take_turns();
  for (auto& helper : helpers) helper.get();
}

}  // namespace weft::routing
