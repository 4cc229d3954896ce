#pragma once

#include <cstdint>
#include <string>

namespace weft::test {

/// Runs one seed to its end. Returns what went wrong; empty if nothing did.
std::string run_trial(std::uint64_t seed, bool verbose);

}  // namespace weft::test
