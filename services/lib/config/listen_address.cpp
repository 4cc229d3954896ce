#include "lib/config/listen_address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace weft::config {

std::optional<ListenAddress> ListenAddress::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return std::nullopt;
  ListenAddress address{std::string(text.substr(0, colon))};
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), address.port);
  if (error != std::errc{} || end != text.end() || address.port == 0) return std::nullopt;

  if (address.host.starts_with('[') && address.host.ends_with(']')) {
    address.host = address.host.substr(1, address.host.size() - 2);
    in6_addr ip{};
    return inet_pton(AF_INET6, address.host.c_str(), &ip) == 1 ? std::optional(address) : std::nullopt;
  }
  const bool plain = std::ranges::all_of(
      address.host, [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-'; });
  return plain ? std::optional(address) : std::nullopt;
}

bool is_loopback(const std::string& host) {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  in6_addr v6{};
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

}  // namespace weft::config
