#pragma once

#include <optional>
#include <string>

#include "lib/config/config.h"

namespace weft {

/// The config that `--config FILE` and each `--set KEY=VALUE` give for this machine. Nothing if a flag
/// such as `--help` has done all that was asked. Throws StartError for a bad flag, file, key or value.
std::optional<Config> read_command_line(const std::string& service, int argc, char** argv);

/// The name under which this machine's overrides stand in `nodes`.
std::string host_name();

}  // namespace weft
