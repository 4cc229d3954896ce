#include "common/socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdlib>
#include <cstring>

namespace sim {
namespace {

class Address {
 public:
  explicit Address(const std::string& suffix) {
    const std::string name = simulator_name() + ":" + suffix;
    if (name.size() + 2 > sizeof address_.sun_path) throw Error(ENAMETOOLONG, "IBSIM_SOCKNAME is too long");
    name.copy(address_.sun_path + 1, name.size());
    // ibsim counts the closing NUL as part of the name.
    size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size() + 2);
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  socklen_t size() const { return size_; }

 private:
  sockaddr_un address_{.sun_family = AF_UNIX};
  socklen_t size_;
};

}  // namespace

int checked(int result, const char* call) {
  if (result >= 0) return result;
  const int code = errno;
  throw Error(code, std::string(call) + ": " + std::strerror(code));
}

std::string simulator_name() {
  const char* name = std::getenv("IBSIM_SOCKNAME");
  return name ? name : "sim";
}

Fd make_socket(int type) { return Fd(checked(socket(AF_UNIX, type | SOCK_CLOEXEC, 0), "socket")); }

bool bind_socket(const Fd& socket, const std::string& suffix) {
  const Address address(suffix);
  const int result = bind(socket.get(), address.get(), address.size());
  if (result < 0 && errno == EADDRINUSE) return false;
  return checked(result, "bind") == 0;
}

bool connect_socket(const Fd& socket, const std::string& suffix) {
  const Address address(suffix);
  const int result = connect(socket.get(), address.get(), address.size());
  if (result < 0 && errno == ECONNREFUSED) return false;
  return checked(result, "connect") == 0;
}

void connect_to_ibsim(const Fd& socket) {
  if (connect_socket(socket, kIbsimControlSocket)) return;
  throw Error(ENODEV, "no ibsim is running with IBSIM_SOCKNAME=" + simulator_name() +
                          "; start one with `ibsim -s TOPOLOGY`");
}

}  // namespace sim
