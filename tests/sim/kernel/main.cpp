#include <fcntl.h>

#include <cstdio>
#include <string_view>

#include "common/caller.h"
#include "common/socket.h"
#include "kernel/daemon.h"

namespace sim {
namespace {

constexpr const char* kUsage =
    "usage: sim-kernel --stay | --detach | --stats\n"
    "Plays Linux's MAD layer for the ibsim named by IBSIM_SOCKNAME.\n"
    "  --stay    serve in the foreground until ibsim ends\n"
    "  --detach  serve in the background while there are programs; sim-exec does this itself\n"
    "  --stats   print, as JSON, what has been sent through the running daemon\n";

// Whoever binds the name is the daemon. Empty if another has it.
Fd try_listen() {
  Fd listener = make_socket(SOCK_STREAM | SOCK_NONBLOCK);
  if (!bind_socket(listener, kDaemonSocket)) return {};
  checked(listen(listener.get(), SOMAXCONN), "listen");
  return listener;
}

void stay() {
  Fd listener = try_listen();
  if (!listener) throw Error(EADDRINUSE, "another sim-kernel serves IBSIM_SOCKNAME=" + simulator_name());
  Daemon(std::move(listener), Daemon::Lifetime::kWhileIbsimRuns).run();
}

// The daemon outlives the program that starts it, and must keep none of its pipes or ports open.
void let_go_of_parent() {
  closefrom(STDERR_FILENO + 1);
  const int null = checked(open("/dev/null", O_RDWR), "open /dev/null");
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null, fd);
  if (null > STDERR_FILENO) close(null);
  checked(chdir("/"), "chdir");
  setsid();
}

void detach() {
  let_go_of_parent();
  Fd listener = try_listen();
  if (listener && checked(fork(), "fork") == 0) {
    Daemon(std::move(listener), Daemon::Lifetime::kWhileUsed).run();
  }
}

void print_stats() {
  const Fd daemon = make_socket(SOCK_STREAM);
  if (!connect_socket(daemon, kDaemonSocket)) {
    throw Error(ENODEV, "no sim-kernel serves IBSIM_SOCKNAME=" + simulator_name());
  }
  const Bytes json = call(daemon, Call::kStats);
  std::fwrite(json.data(), 1, json.size(), stdout);
}

int run(std::string_view mode) {
  if (mode == "--stay") {
    stay();
  } else if (mode == "--detach") {
    detach();
  } else if (mode == "--stats") {
    print_stats();
  } else {
    std::fputs(kUsage, mode == "--help" ? stdout : stderr);
    return mode == "--help" ? 0 : 2;
  }
  return 0;
}

}  // namespace
}  // namespace sim

int main(int argc, char** argv) {
  try {
    return sim::run(argc == 2 ? argv[1] : "");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sim-kernel: %s\n", *error.what() ? error.what() : "the daemon has ended");
    return 1;
  }
}
