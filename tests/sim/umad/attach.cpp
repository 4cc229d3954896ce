#include "umad/attach.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cstdlib>
#include <string_view>

#include "common/caller.h"
#include "common/socket.h"

namespace sim {
namespace {

// An idle daemon may end just as a program connects; the next try starts another.
constexpr int kTries = 5;

std::string daemon_path() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&daemon_path), &self);
  const std::string library = self.dli_fname;
  return library.substr(0, library.rfind('/') + 1) + "../bin/sim-kernel";
}

// Returns once some daemon has the socket, or this one has failed.
void start_daemon() {
  std::string path = daemon_path();
  std::string flag = "--detach";
  std::string simulator = "IBSIM_SOCKNAME=" + simulator_name();
  const std::array<char*, 3> arguments{path.data(), flag.data(), nullptr};
  const std::array<char*, 2> environment{simulator.data(), nullptr};
  pid_t starter = 0;
  const int error =
      posix_spawn(&starter, path.c_str(), nullptr, nullptr, arguments.data(), environment.data());
  if (error != 0) throw Error(ENODEV, "cannot start " + path + ": " + std::strerror(error));
  while (waitpid(starter, nullptr, 0) < 0 && errno == EINTR) {
  }
}

Attachment attach_to_host(std::string_view host) {
  const ByteView name(reinterpret_cast<const uint8_t*>(host.data()), host.size());
  for (int tries = 0; tries < kTries; ++tries) {
    connect_to_ibsim(make_socket(SOCK_DGRAM));
    Fd daemon = make_socket(SOCK_STREAM);
    if (!connect_socket(daemon, kDaemonSocket)) {
      start_daemon();
      continue;
    }
    try {
      const auto device = read_as<Device>(call(daemon, Call::kAttach, name));
      return {std::move(daemon), device};
    } catch (const Error& error) {
      if (error.code() != EIO) throw;
    }
  }
  throw Error(ENODEV, "sim-kernel does not stay up; run `" + daemon_path() + " --stay` to see why");
}

}  // namespace

Attachment attach(const char* ca_name, int port) {
  if (ca_name && std::string_view(ca_name) != kDeviceName) throw Error(ENODEV);
  const char* host = std::getenv("SIM_HOST");
  Attachment attachment = attach_to_host(host ? host : "");
  if (port != 0 && port != attachment.device.port_number()) throw Error(ENODEV);
  return attachment;
}

}  // namespace sim
