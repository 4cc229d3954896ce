#include "kernel/slot.h"

#include <algorithm>

namespace sim {

Slot::Slot(Fd socket, uint32_t number, std::string node_name)
    : socket_(std::move(socket)), number_(number), node_name_(std::move(node_name)) {}

void Slot::take_over(Slot& fresh) {
  receive();
  socket_ = std::move(fresh.socket_);
  number_ = fresh.number_;
}

void Slot::send(Peer to, const Mad& mad, size_t length) {
  Packet& packet = outbox_.emplace_back();
  packet.dlid = to.lid;
  packet.slid = to.lid == kPermissiveLid ? kPermissiveLid : uint16_t{0};  // ibsim fills in a 0.
  packet.destination_qp = to.qp;
  packet.source_qp = is_smp_class(mad.mgmt_class) ? 0 : 1;
  packet.length = length;
  packet.mad = mad;
  if (mad.is_directed() && mad.is_response()) packet.mad.hop_pointer = 0;  // ibsim drops any other.
}

size_t Slot::flush() {
  size_t total = 0;
  while (flushed_ < outbox_.size()) {
    const size_t count = std::min(kBatch, outbox_.size() - flushed_);
    aim_at({&outbox_[flushed_], count});
    const int sent = sendmmsg(fd(), messages_.data(), static_cast<unsigned>(count), MSG_NOSIGNAL);
    if (sent < 0 && errno == EAGAIN) break;
    // Any other error means that ibsim or the slot is gone, and then the packets are lost.
    flushed_ += sent < 0 ? count : sent;
    total += std::max(sent, 0);
  }
  if (flushed_ >= outbox_.size() / 2) {
    outbox_.erase(outbox_.begin(), outbox_.begin() + static_cast<ptrdiff_t>(std::exchange(flushed_, 0)));
  }
  return total;
}

void Slot::receive() {
  aim_at(arrivals_);
  int count = kBatch;
  while (count == kBatch) {
    count = recvmmsg(fd(), messages_.data(), kBatch, 0, nullptr);
    for (int i = 0; i < count; ++i) {
      if (messages_[i].msg_len == sizeof(Packet)) inbox_.push_back(arrivals_[i]);
    }
  }
}

void Slot::aim_at(std::span<Packet> packets) {
  for (size_t i = 0; i < packets.size(); ++i) {
    buffers_[i] = {&packets[i], sizeof(Packet)};
    messages_[i].msg_hdr.msg_iov = &buffers_[i];
    messages_[i].msg_hdr.msg_iovlen = 1;
  }
}

}  // namespace sim
