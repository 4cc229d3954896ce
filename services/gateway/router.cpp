#include "gateway/router.h"

#include <fmt/core.h>

#include "gateway/json.h"
#include "gateway/query.h"

namespace weft::gateway {
namespace {

std::optional<std::vector<std::string>> match(std::string_view pattern,
                                              const std::vector<std::string>& path) {
  const std::vector<std::string> expected = split_path(pattern);
  if (expected.size() != path.size()) return std::nullopt;
  std::vector<std::string> arguments;
  for (std::size_t index = 0; index < path.size(); ++index) {
    if (expected[index].starts_with('{')) {
      arguments.push_back(path[index]);
    } else if (expected[index] != path[index]) {
      return std::nullopt;
    }
  }
  return arguments;
}

Response refuse_method(const Request& request, const std::string& allowed) {
  Response response = json_reply(Problem{
      405, "method_not_allowed", fmt::format("This route takes {}, not {}.", allowed, request.method)});
  response.headers["Allow"] = allowed;
  return response;
}

}  // namespace

std::vector<std::string> split_path(std::string_view path) {
  std::vector<std::string> segments;
  while (path.size() > 1) {
    path.remove_prefix(1);
    path.remove_prefix(segments.emplace_back(path.substr(0, path.find('/'))).size());
  }
  return segments;
}

void dispatch(const std::vector<Route>& routes, const Request& request, const Respond& respond) {
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  std::string allowed;
  for (const Route& route : routes) {
    auto arguments = match(route.pattern, request.path);
    if (!arguments) continue;
    if (route.method != method) {
      allowed += fmt::format("{}{}", allowed.empty() ? "" : ", ",
                             route.method == "GET" ? "GET, HEAD" : route.method);
      continue;
    }
    try {
      check_parameters(request, route.parameters);
      route.handle({request, std::move(*arguments), respond});
    } catch (Problem& problem) {
      respond(json_reply(std::move(problem)));
    }
    return;
  }
  if (!allowed.empty()) return respond(refuse_method(request, allowed));
  respond(json_reply(
      Problem{404, "unknown_route",
              "There is no such route. Start at /api/v1/status, and write a / in a name as %2F."}));
}

}  // namespace weft::gateway
