#pragma once

#include <cstdint>
#include <string>

namespace weft::test {

struct TrialOptions {
  bool verbose = false;
  /// Lets a port get another far end before sm can have heard that the old one is gone. A directed write then
  /// reaches the wrong node, which sm mends afterwards but does not prevent, so some seeds fail with a loop.
  bool hasty_recabling = false;
};

/// Runs one seed to its end. Returns what went wrong; empty if nothing did.
std::string run_trial(std::uint64_t seed, TrialOptions options);

}  // namespace weft::test
