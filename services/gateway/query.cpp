#include "gateway/query.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "lib/config/values.h"
#include "lib/runtime/log.h"

namespace weft::gateway {

std::optional<std::uint64_t> parse_number(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

void check_parameters(const Request& request, const std::vector<std::string_view>& valid) {
  for (const auto& [name, value] : request.query) {
    if (std::ranges::find(valid, name) == valid.end()) {
      throw Problem{400, "unknown_parameter",
                    fmt::format("There is no parameter {}. This route takes {}.", log::quoted(name),
                                valid.empty() ? "none" : fmt::to_string(fmt::join(valid, ", ")))};
    }
    if (request.query.count(name) > 1) {
      throw Problem{400, "bad_parameter", fmt::format("{} is given more than once.", name)};
    }
  }
}

void refuse_parameter(std::string_view name, std::string_view expected, std::string_view found) {
  throw Problem{400, "bad_parameter",
                fmt::format("{} must be {}, not {}.", name, expected, log::quoted(found))};
}

std::optional<std::string> text_parameter(const Request& request, const std::string& name) {
  const auto found = request.query.find(name);
  return found != request.query.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::string> choice_parameter(const Request& request, const std::string& name,
                                            const std::vector<std::string_view>& choices) {
  const std::optional<std::string> text = text_parameter(request, name);
  if (!text) return std::nullopt;
  std::string choice = config::lower_case(*text);
  if (std::ranges::find(choices, choice) == choices.end()) {
    refuse_parameter(name, fmt::format("one of {}", fmt::join(choices, ", ")), *text);
  }
  return choice;
}

std::optional<bool> flag_parameter(const Request& request, const std::string& name) {
  const std::optional<std::string> choice = choice_parameter(request, name, {"true", "false"});
  return choice ? std::optional(*choice == "true") : std::nullopt;
}

}  // namespace weft::gateway
