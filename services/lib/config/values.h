#pragma once

#include <string>
#include <string_view>

#include "lib/config/keys.h"

namespace weft::config {

/// False, and `config` is untouched, if `text` is not of the key's type or not in its range.
bool assign(const Key& key, std::string_view text, Config& config);

/// The key's value as one would write it, without any password.
std::string show(const Key& key, Config config);

/// What the key takes, such as "an integer from 0 to 15".
std::string expectation(const Key& key);

std::string lower_case(std::string_view text);

}  // namespace weft::config
