#include "kernel/umad_file.h"

#include <sys/socket.h>

namespace sim {
namespace {

constexpr size_t kMaxUnread = 200'000;  // As in Linux.
constexpr uint32_t kSmallestBatch = 4;

}  // namespace

bool UmadFile::deliver(UmadHeader header, ByteView message) {
  if (backlog_.size() + Ring::kCapacity >= kMaxUnread) return false;
  header.set_mad_length(message.size());
  Record& record = backlog_.empty() && has_room() ? append() : backlog_.emplace_back();
  record = {header, Mad::from(message)};
  if (message.size() > kMadSize) long_messages_.emplace_back(message.begin(), message.end());
  return true;
}

void UmadFile::publish() {
  for (; !backlog_.empty() && has_room(); backlog_.pop_front()) append() = backlog_.front();
  memory_->has_backlog = !backlog_.empty();
  const uint32_t count = std::exchange(unpublished_, 0);
  const bool wakes_program = count != 0 && memory_->received.publish(count);
  has_new_batch_ = wakes_program && count >= kSmallestBatch;
  if (wakes_program) send(fd(), "", 1, MSG_NOSIGNAL);
}

Bytes UmadFile::take_long_message() {
  if (long_messages_.empty()) throw Error(EINVAL);
  Bytes message = std::move(long_messages_.front());
  long_messages_.pop_front();
  return message;
}

// The state is set before the rings are read, and the program does the reverse: one of us sees the other.
bool UmadFile::prepare_to_sleep(DaemonState state) {
  memory_->daemon = state;
  if (state == DaemonState::kAwaitsBatch && memory_->received.size() == 0) return false;
  return memory_->sent.size() == 0 && (backlog_.empty() || !has_room());
}

bool UmadFile::read_wakeups() {
  std::array<char, 64> bytes{};
  const ssize_t count = recv(fd(), bytes.data(), bytes.size(), 0);
  return count > 0 || (count < 0 && errno == EAGAIN);
}

Record& UmadFile::append() {
  ++unpublished_;
  return memory_->received.append();
}

}  // namespace sim
