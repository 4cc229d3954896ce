#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "lib/mad/wire.h"
#include "lib/runtime/time.h"

namespace weft::mad {

inline constexpr std::uint32_t kGeneralServicesQp = 1;
inline constexpr std::uint32_t kGeneralServicesQKey = 0x8001'0000;
/// Full membership of the default partition.
inline constexpr std::uint16_t kDefaultPKey = 0xffff;

/// What a service does on the port, which decides the classes and methods that it claims.
enum class Role : std::uint8_t {
  /// Gets, Sets and Traps of both SMP classes; also marks the port as an SM's.
  kSubnetManager,
  /// The SA's requests, with RMPP.
  kAdministrator,
  kSmpClient,
  kPerformanceClient,
};

struct GlobalRoute {
  std::array<std::uint8_t, 16> gid{};
  std::uint32_t flow_label = 0;
  std::uint8_t gid_index = 0;
  std::uint8_t hop_limit = 0;
  std::uint8_t traffic_class = 0;
};

/// The far end of a MAD. A response goes to the very address that its request came from.
struct Address {
  Lid lid = kPermissiveLid;
  std::uint32_t qp = 0;
  std::uint32_t qkey = kGeneralServicesQKey;
  std::uint8_t sl = 0;
  std::uint8_t path_bits = 0;
  std::uint16_t pkey_index = 0;
  std::optional<GlobalRoute> global;
};

struct Incoming {
  Address from;
  /// Valid during the call. Any length: a reassembled RMPP message, or a truncated MAD.
  Bytes bytes;
  /// The header of one of our own MADs, handed back because nothing answered it.
  bool timed_out = false;
};

struct SendOptions {
  /// How long the port keeps a place for the response; 0 if none is expected.
  Duration timeout{};
  unsigned retries = 0;
};

/// One process's handle on an HCA port, as the kernel offers it.
class Port {
 public:
  using Receiver = std::function<void(const Incoming&)>;

  virtual ~Port() = default;
  [[nodiscard]] virtual Guid guid() const = 0;
  /// Where kDefaultPKey now stands in the port's table. Slow: ask once for a batch of requests.
  [[nodiscard]] virtual std::optional<std::uint16_t> default_pkey_index() const = 0;
  /// Never blocks, and never calls the receiver. The top half of a request's TID is overwritten.
  /// More than kMadSize bytes need an RMPP header with its Active flag. False if the port refused it.
  virtual bool send(const Address& to, Bytes mad, SendOptions options) = 0;
  virtual void set_receiver(Receiver receiver) = 0;
};

}  // namespace weft::mad
