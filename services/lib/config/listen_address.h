#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft::config {

struct ListenAddress {
  /// A name or an IP address, without brackets.
  std::string host;
  std::uint16_t port = 0;

  /// Reads `HOST:PORT` or `[IPV6]:PORT`.
  static std::optional<ListenAddress> parse(std::string_view text);
};

/// `host` is `localhost`, or an IP address that only this machine can reach.
bool is_loopback(const std::string& host);

}  // namespace weft::config
