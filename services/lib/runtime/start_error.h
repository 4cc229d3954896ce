#pragma once

#include <stdexcept>

namespace weft {

/// Ends a service at its start, with a message that says what to do. Starting it again would not help.
class StartError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The exit status after a StartError: EX_CONFIG, which tells a supervisor not to try again.
inline constexpr int kExitRefused = 78;

}  // namespace weft
