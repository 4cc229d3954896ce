#pragma once

#include <cstdint>
#include <string_view>

#include "lib/mad/attributes.h"

namespace weft::mad {

enum class Speed : std::uint8_t { kUnknown, kSdr, kDdr, kQdr, kFdr, kEdr, kHdr, kNdr, kXdr };

struct LinkRate {
  /// 0 if unknown.
  unsigned lanes = 0;
  Speed speed = Speed::kUnknown;

  /// The rate by which the link is known, as in 4x QDR = 40 Gb/s; 0 if unknown.
  [[nodiscard]] std::uint32_t mbps() const;
  /// "HDR" and so on, or "unknown".
  [[nodiscard]] std::string_view speed_name() const;

  bool operator==(const LinkRate&) const = default;
};

/// `capabilities` is the port that holds the masks: port 0 on a switch, otherwise `port` itself.
LinkRate link_rate(const PortInfo& port, const PortInfo& capabilities);

/// 0 for a code that names no MTU.
constexpr unsigned mtu_bytes(unsigned code) { return code >= 1 && code <= 5 ? 128U << code : 0; }

/// The number of data VLs; 0 for a code that names none.
constexpr unsigned vl_count(unsigned code) {
  if (code == 5) return 15;
  return code >= 1 && code <= 4 ? 1U << (code - 1) : 0;
}

}  // namespace weft::mad
