#pragma once

#include <cstdio>

#include "common/fd.h"

// Marks a function that takes the place of libibumad's or libc's.
#define SIM_EXPORT extern "C" __attribute__((visibility("default")))

namespace sim {

// Programs ask for their device again and again, so advice is not repeated.
inline void advise(const std::string& advice) {
  thread_local size_t last = 0;
  const size_t hash = std::hash<std::string>()(advice);
  if (!advice.empty() && std::exchange(last, hash) != hash) {
    std::fprintf(stderr, "sim-exec: %s\n", advice.c_str());
  }
}

// Runs `work` for a caller in C. A failure sets errno and returns its negative.
template <class Work>
int or_negative_errno(Work work) {
  try {
    return work();
  } catch (const Error& error) {
    advise(error.what());
    errno = error.code();
    return -error.code();
  }
}

}  // namespace sim
