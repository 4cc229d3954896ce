#pragma once

#include <string>
#include <vector>

#include "lib/config/settings.h"

namespace weft::config {

/// The settings of a YAML text, those of every host included. Throws StartError naming `file` and the line.
std::vector<Setting> parse_config(const std::string& text, const std::string& file);

std::vector<Setting> read_config(const std::string& file);

}  // namespace weft::config
