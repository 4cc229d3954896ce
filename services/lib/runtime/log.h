#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace weft::log {

enum class Level : std::uint8_t { kDebug, kInfo, kWarning, kError, kOff };

/// Logs to standard error from now on. Until then nothing is logged.
void start(const std::string& service, Level level);
void write(Level level, fmt::string_view format, fmt::format_args args);

/// Text from a host or a user, in quotes, with control characters and broken UTF-8 escaped.
std::string quoted(std::string_view text);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kDebug, format, fmt::make_format_args(args...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kInfo, format, fmt::make_format_args(args...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kWarning, format, fmt::make_format_args(args...));
}

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kError, format, fmt::make_format_args(args...));
}

}  // namespace weft::log
