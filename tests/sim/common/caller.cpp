#include "common/caller.h"

#include <sys/socket.h>

namespace sim {
namespace {

template <class Byte, class Transfer>
void transfer_all(std::span<Byte> bytes, Transfer transfer) {
  while (!bytes.empty()) {
    const ssize_t done = transfer(bytes);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) throw Error(EIO);
    bytes = bytes.subspan(done);
  }
}

ssize_t send_with_fds(const Fd& socket, ByteView bytes, std::span<const int> fds) {
  iovec part{const_cast<uint8_t*>(bytes.data()), bytes.size()};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMaxPassedFds * sizeof(int))> control{};
  if (!fds.empty()) {
    const cmsghdr rights{CMSG_LEN(fds.size_bytes()), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(control.data(), &rights, sizeof rights);
    std::memcpy(control.data() + CMSG_LEN(0), fds.data(), fds.size_bytes());
    message.msg_control = control.data();
    message.msg_controllen = CMSG_SPACE(fds.size_bytes());
  }
  return sendmsg(socket.get(), &message, MSG_NOSIGNAL);
}

void send_all(const Fd& socket, ByteView bytes, std::span<const int> fds = {}) {
  transfer_all(bytes, [&](ByteView rest) {
    return send_with_fds(socket, rest, rest.size() == bytes.size() ? fds : std::span<const int>());
  });
}

Bytes receive(const Fd& socket, size_t size) {
  Bytes bytes(size);
  transfer_all(std::span(bytes), [&](auto rest) { return recv(socket.get(), rest.data(), rest.size(), 0); });
  return bytes;
}

}  // namespace

Bytes call(const Fd& daemon, Call what, ByteView body, std::span<const int> fds) {
  const CallHeader header{what, static_cast<uint32_t>(body.size())};
  send_all(daemon, bytes_of(header), fds);
  send_all(daemon, body);
  const auto reply = read_as<ReplyHeader>(receive(daemon, sizeof(ReplyHeader)));
  Bytes result = receive(daemon, reply.size);
  if (reply.error != 0) throw Error(reply.error, std::string(result.begin(), result.end()));
  return result;
}

}  // namespace sim
