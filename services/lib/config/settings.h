#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/config/keys.h"

// Whatever is wrong here is thrown as a StartError that begins with `origin`: a file and line, or a flag.
namespace weft::config {

/// A valid value for a key.
struct Setting {
  const Key* key = nullptr;
  std::string text;
  /// In lower case; empty for every machine.
  std::string host;
};

[[noreturn]] void refuse(const std::string& origin, const std::string& problem);
[[noreturn]] void refuse_unknown_key(const std::string& origin, std::string_view name);
/// `found` is what stands in the place of a value, such as "a list".
[[noreturn]] void refuse_value(const std::string& origin, const Key& key, std::string_view found);

/// A host name as Setting holds it.
std::string checked_host(const std::string& origin, std::string_view host);

/// `name` is a key, or `nodes.<host name>.<key>`.
Setting make_setting(const std::string& origin, std::string_view name, std::string text);

/// Reads the `KEY=VALUE` of `--set`.
Setting parse_override(std::string_view assignment);

/// Applies those for every machine, and then those for `host`.
void apply_settings(const std::vector<Setting>& settings, std::string_view host, Config& config);

}  // namespace weft::config
