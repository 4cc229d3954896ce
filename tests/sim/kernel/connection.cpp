#include "kernel/connection.h"

#include <sys/socket.h>

namespace sim {

bool Connection::transfer() {
  write_some();
  ssize_t count = 1;
  while (count > 0) count = read_some();
  return count < 0 && errno == EAGAIN;
}

std::optional<Connection::Request> Connection::take_request() {
  if (input_.size() < sizeof(CallHeader)) return std::nullopt;
  const auto header = read_as<CallHeader>(input_);
  if (input_.size() < sizeof header + header.size) return std::nullopt;
  // A caller waits for each reply, so nothing follows the body.
  Bytes body = std::exchange(input_, {});
  body.erase(body.begin(), body.begin() + sizeof header);
  return Request{header.call, std::move(body), std::exchange(passed_fds_, {})};
}

void Connection::reply(ByteView body, int error) {
  const ReplyHeader header{error, static_cast<uint32_t>(body.size())};
  output_.assign(bytes_of(header).begin(), bytes_of(header).end());
  output_.insert(output_.end(), body.begin(), body.end());
  written_ = 0;
  write_some();
}

ssize_t Connection::read_some() {
  std::array<uint8_t, 1 << 16> chunk;
  alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(kMaxPassedFds * sizeof(int))> control{};
  iovec buffer{chunk.data(), chunk.size()};
  msghdr message{
      .msg_iov = &buffer, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t count = recvmsg(fd(), &message, MSG_CMSG_CLOEXEC);
  if (count <= 0) return count;
  input_.insert(input_.end(), chunk.begin(), chunk.begin() + count);
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message)) {
    for (size_t at = CMSG_LEN(0); at < rights->cmsg_len; at += sizeof(int)) {
      passed_fds_.emplace_back(read_as<int>(control, at));
    }
  }
  return count;
}

void Connection::write_some() {
  if (!has_unsent()) return;
  const ssize_t count = send(fd(), &output_[written_], output_.size() - written_, MSG_NOSIGNAL);
  if (count > 0) written_ += count;
  if (!has_unsent()) output_ = Bytes();
}

}  // namespace sim
