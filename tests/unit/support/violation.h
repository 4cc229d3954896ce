#pragma once

#include <cstdint>
#include <string>

namespace weft::test {

/// Something that real hardware or the kernel would have refused or suffered from.
struct Violation {
  enum class Kind : std::uint8_t {
    // A correct manager can cause these too, when it repeats a Set or the fabric changes under it.
    /// Armed from other than Init, or Active from other than Armed or before the far end is Armed.
    kStateChange,
    /// A port or a block that the node doesn't have, or a CA's port other than the one entered by.
    kWrongTarget,
    /// A directed route that leads through a CA.
    kThroughHost,
    /// An MTU, VLs or a top above the capability.
    kAboveCapability,
    /// The MTU or the VLs of a running CA port were changed.
    kBounce,
    /// A link went Active with unequal MTUs or VLs, or an end port was armed without a LID.
    kUnprepared,

    // These are wrong at any time.
    /// Such as an echoed physical state, a request for Init, or a multicast LID.
    kIllegalValue,
    /// The kernel would have refused the send.
    kBadSend,
  };

  Kind kind{};
  std::string what;
};

}  // namespace weft::test
