#pragma once

#include <memory>

#include "gateway/http.h"
#include "lib/config/listen_address.h"
#include "lib/runtime/event_loop.h"

namespace weft::gateway {

/// Speaks HTTP on threads of its own, and has each request answered on the loop's thread.
class HttpServer {
 public:
  using Handler = std::function<void(const Request&, const Respond&)>;

  /// Throws StartError if it can't listen.
  HttpServer(EventLoop& loop, const config::ListenAddress& address, Handler handler);
  /// Only once the loop has ended. Requests that still wait for it get a 503.
  ~HttpServer();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace weft::gateway
