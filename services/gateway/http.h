#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lib/fabric/update.h"

// Requests and responses, free of the HTTP library.
namespace weft::gateway {

struct Request {
  std::string method;
  /// The segments, each decoded by itself, so that a name may hold a slash.
  std::vector<std::string> path;
  std::multimap<std::string, std::string> query;
  std::string body;
  /// It has an Origin header: a web page made a browser send it.
  bool from_web_page = false;
};

/// Takes the next piece of a body. False once the client has gone.
using Sink = std::function<bool(std::string_view)>;

struct Response {
  int status = 200;
  std::string content_type;
  /// Runs on an HTTP thread, so it may use only what it owns.
  std::function<void(const Sink&)> write;
  /// The body grows with the fabric, and is sent while it is written.
  bool streamed = false;
  std::map<std::string, std::string> headers;
};

using Respond = std::function<void(Response)>;

/// Why a request is refused. Thrown while a request is read, and sent as an RFC 9457 document.
struct Problem {
  int status = 0;
  /// For programs: lower case with underscores.
  std::string code;
  /// For people: what is wrong, and what to do.
  std::string detail;
  /// The nodes that an ambiguous name could mean.
  std::vector<fabric::NodeSummary> candidates;
};

}  // namespace weft::gateway
