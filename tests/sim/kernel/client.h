#pragma once

#include "kernel/hosts.h"

namespace sim {

// One connection from a program, and what it holds: a place on a host, perhaps an open port or issm.
class Client {
 public:
  Client(Fd socket, Hosts& hosts, const Stats& stats)
      : connection_(std::move(socket)), hosts_(hosts), stats_(stats) {}

  Connection& connection() { return connection_; }
  UmadFile* file() { return file_ ? &*file_ : nullptr; }

  // Passes on the MADs that the program has put in its ring.
  void take_sent(Time now);
  void answer(Connection::Request request);

  // Sends the program's last MADs, then releases all that it held.
  void close();
  bool is_closed() const { return is_closed_; }

 private:
  void carry_out(Connection::Request& request);
  void attach(const Bytes& name);
  void open_port(std::vector<Fd>& fds);
  void send(ByteView umad);
  Host& host();
  UmadFile& open_file();

  Connection connection_;
  Hosts& hosts_;
  const Stats& stats_;
  Host* host_ = nullptr;
  std::optional<UmadFile> file_;
  bool is_closed_ = false;
};

}  // namespace sim
