#pragma once

#include <optional>

#include "common/fd.h"
#include "common/protocol.h"

namespace sim {

// The daemon's end of a socket for calls. It never blocks, however slow the caller is.
class Connection {
 public:
  struct Request {
    Call call;
    Bytes body;
    std::vector<Fd> fds;
  };

  explicit Connection(Fd socket) : socket_(std::move(socket)) {}

  int fd() const { return socket_.get(); }
  bool has_unsent() const { return written_ < output_.size(); }

  // Reads and writes what it can. False once the caller has hung up.
  bool transfer();
  std::optional<Request> take_request();
  void reply(ByteView body = {}, int error = 0);

 private:
  ssize_t read_some();
  void write_some();

  Fd socket_;
  Bytes input_;
  std::vector<Fd> passed_fds_;
  Bytes output_;
  size_t written_ = 0;
};

}  // namespace sim
