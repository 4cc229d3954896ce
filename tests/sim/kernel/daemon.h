#pragma once

#include <poll.h>

#include "kernel/client.h"

namespace sim {

// The event loop. It has one thread, and waits for nothing but ibsim's control socket.
class Daemon {
 public:
  enum class Lifetime { kWhileUsed, kWhileIbsimRuns };

  Daemon(Fd listener, Lifetime lifetime);

  // Returns at the end of the lifetime, or on SIGTERM or SIGINT.
  void run();

 private:
  void move_packets(Time now);
  void flush(Slot& slot, Time now);
  void wait(Time now);
  void list_fds(bool with_slots);
  void handle_events();
  void serve(Client& client);
  void close_hung_up_clients();
  void accept_clients();
  void tidy(Time now);

  Fd listener_;  // Closed last, so that the next daemon finds our slots free.
  Lifetime lifetime_;
  Fd signals_;
  Ibsim ibsim_;
  Stats stats_;
  Hosts hosts_{ibsim_, stats_};
  std::list<Client> clients_;
  std::vector<pollfd> fds_;
  Time last_used_ = Clock::now();
  Time next_tidy_;
  bool is_done_ = false;
};

}  // namespace sim
