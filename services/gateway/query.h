#pragma once

#include <optional>

#include "gateway/http.h"

// Reads what a client typed. What is wrong is thrown as a Problem.
namespace weft::gateway {

/// Nothing unless all of `text` is digits of that base, and fits.
std::optional<std::uint64_t> parse_number(std::string_view text, int base = 10);

/// Refuses a parameter that is not among `valid`, or that is given twice.
void check_parameters(const Request& request, const std::vector<std::string_view>& valid);

[[noreturn]] void refuse_parameter(std::string_view name, std::string_view expected, std::string_view found);

std::optional<std::string> text_parameter(const Request& request, const std::string& name);
/// One of `choices`, in any letter case.
std::optional<std::string> choice_parameter(const Request& request, const std::string& name,
                                            const std::vector<std::string_view>& choices);
std::optional<bool> flag_parameter(const Request& request, const std::string& name);

}  // namespace weft::gateway
