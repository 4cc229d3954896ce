#include "umad/port.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "common/caller.h"

namespace sim {

Port::Port(Attachment attachment) : daemon_(std::move(attachment.daemon)), device_(attachment.device) {
  const Fd file(checked(memfd_create("umad", MFD_CLOEXEC), "memfd_create"));
  checked(ftruncate(file.get(), sizeof(PortMemory)), "ftruncate");
  memory_ = map_port_memory(file);

  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  socket_ = Fd(ends[0]);
  const Fd far_end(ends[1]);
  call(daemon_, Call::kOpenPort, {}, std::array{file.get(), far_end.get()});
}

uint32_t Port::register_agent(const Registration& registration) {
  const auto id = read_as<uint32_t>(call_daemon(Call::kRegister, bytes_of(registration)));
  agents_.at(id) = registration.kernel_does_rmpp() ? AgentKind::kRmpp : AgentKind::kPlain;
  return id;
}

void Port::unregister_agent(uint32_t id) {
  call_daemon(Call::kUnregister, bytes_of(id));
  agents_.at(id) = AgentKind::kNone;
}

int Port::write(ByteView umad) {
  if (umad.size() < sizeof(UmadHeader) + kRmppHeaderEnd) return EINVAL;
  Record record{read_as<UmadHeader>(umad), Mad::from(umad.subspan(sizeof(UmadHeader)))};
  record.header.length = static_cast<uint32_t>(umad.size());
  if (!is_valid(record)) return EINVAL;

  const std::lock_guard lock(write_mutex_);
  if (umad.size() > sizeof(Record) || memory_->sent.size() == Ring::kCapacity) {
    call_daemon(Call::kSend, umad);
    return 0;
  }
  memory_->sent.append() = record;
  memory_->sent.publish(1);
  const bool will_send_more = memory_->daemon == DaemonState::kAwaitsBatch && has_mad();
  if (!will_send_more) wake_daemon();
  return daemon_gone_ ? EIO : 0;
}

int Port::read(std::span<uint8_t> umad) {
  const std::lock_guard lock(read_mutex_);
  if (!has_mad()) return why_empty();
  const Record& record = memory_->received.front();
  const size_t length = record.header.length;
  const size_t first_part = std::min(length, sizeof record);
  if (umad.size() < first_part) return EINVAL;
  std::memcpy(umad.data(), &record, first_part);
  if (umad.size() < length) return ENOSPC;
  if (length > first_part) std::ranges::copy(call_daemon(Call::kFetch), umad.begin() + sizeof(UmadHeader));
  pop_received();
  return 0;
}

void Port::end_batch() {
  if (memory_->daemon == DaemonState::kAwaitsBatch) wake_daemon();
}

bool Port::is_valid(const Record& record) const {
  const auto& [header, mad] = record;
  if (header.agent_id >= kMaxAgents || agents_[header.agent_id] == AgentKind::kNone) return false;
  if (agents_[header.agent_id] == AgentKind::kRmpp && mad.is_rmpp()) {
    return header.mad_length() >= rmpp_data_offset(mad.mgmt_class);
  }
  if (header.mad_length() > kMadSize) return false;
  if (!mad.is_directed() || mad.hop_count == 0) return true;
  if (mad.hop_count > kMaxHops) return false;
  return mad.is_response() || device_.node.is_switch() || mad.path[1] == device_.port_number();
}

Bytes Port::call_daemon(Call what, ByteView body) {
  const std::lock_guard lock(call_mutex_);
  return call(daemon_, what, body);
}

void Port::wake_daemon() {
  using enum DaemonState;
  if (memory_->daemon == kAwake || memory_->daemon.exchange(kAwake) == kAwake) return;
  if (send(fd(), "", 1, MSG_NOSIGNAL) < 0 && errno != EAGAIN) daemon_gone_ = true;
}

void Port::pop_received() {
  just_read_ = true;
  if (!memory_->received.pop()) return;
  // The daemon publishes before it writes the byte, so the byte may be a moment late.
  char byte = 0;
  // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): another reader must not take the byte.
  while (recv(fd(), &byte, 1, 0) < 0 && (errno == EAGAIN || errno == EINTR)) {
    pollfd readable{fd(), POLLIN};
    poll(&readable, 1, -1);
  }
  if (memory_->has_backlog) wake_daemon();
}

int Port::why_empty() {
  end_batch();
  // Every batch of reads ends with one that finds nothing, and that one is not worth a system call.
  if (!std::exchange(just_read_, false)) {
    pollfd hung_up{fd(), 0};
    if (poll(&hung_up, 1, 0) > 0) daemon_gone_ = true;
  }
  return daemon_gone_ ? EIO : EAGAIN;
}

}  // namespace sim
