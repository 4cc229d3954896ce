#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "lib/config/config.h"

namespace weft::config {

enum class Type : std::uint8_t {
  kBoolean,
  kInteger,
  kDuration,
  /// A duration, or 0 for off.
  kInterval,
  kGuid,
  kPrefix,
  kLevel,
  kName,
  kDevice,
  kPath,
  kUrl,
  kAddress,
};

using Field = std::variant<bool*, unsigned*, std::uint64_t*, Duration*, log::Level*, std::string*>;

struct Key {
  std::string_view name;
  Type type;
  /// Of an integer; of a duration, in milliseconds.
  struct Range {
    std::uint64_t least = 0;
    std::uint64_t most = 0;
  } range;
  Field (*field)(Config&);
  std::string_view description;
};

std::span<const Key> keys();
const Key* find_key(std::string_view name);
/// `name` stands before a dot in some key.
bool is_section(std::string_view name);
/// The key that whoever wrote `name` most likely meant.
const Key& nearest_key(std::string_view name);

}  // namespace weft::config
