#include "kernel/rmpp_receiver.h"

namespace sim {
namespace {

// All as in Linux. A complete transfer is remembered in case its last ACK was lost.
constexpr uint32_t kWindow = 64;
constexpr Duration kTimeToComplete = std::chrono::seconds(40);
constexpr Duration kTimeRemembered = std::chrono::seconds(10);

bool is_last(const RmppHeader& header) { return (header.flags & kRmppLast) != 0; }

}  // namespace

std::optional<Bytes> RmppReceiver::on_data(const Packet& packet, Time now) {
  const RmppHeader header = packet.mad.rmpp();
  const TransferId id = TransferId::of_data(packet.mad);
  if (header.segment == 1) transfers_.try_emplace(id, Transfer{.forget_at = now + kTimeToComplete});
  const auto found = transfers_.find(id);
  if (found == transfers_.end()) return std::nullopt;

  Transfer& transfer = found->second;
  if (transfer.is_complete || header.segment != transfer.received + 1) {
    if (header.segment <= transfer.received) acknowledge(transfer, packet);
    return std::nullopt;
  }
  append(transfer, packet.mad);
  if (is_last(header)) {
    transfer.is_complete = true;
    transfer.forget_at = now + kTimeRemembered;
    acknowledge(transfer, packet);
    return std::exchange(transfer.message, {});
  }
  if (transfer.received == transfer.window_end) {
    transfer.window_end += kWindow;
    acknowledge(transfer, packet);
  }
  return std::nullopt;
}

void RmppReceiver::forget_old(Time now) {
  std::erase_if(transfers_, [&](const auto& entry) { return entry.second.forget_at <= now; });
}

void RmppReceiver::append(Transfer& transfer, const Mad& segment) {
  const RmppHeader header = segment.rmpp();
  const size_t offset = rmpp_data_offset(segment.mgmt_class);
  const size_t claimed_end = kRmppHeaderEnd + header.length_or_window;
  const bool is_padded = is_last(header) && claimed_end >= offset && claimed_end < kMadSize;
  const ByteView used = bytes_of(segment).first(is_padded ? claimed_end : kMadSize);
  const ByteView added = used.subspan(transfer.received == 0 ? 0 : offset);
  transfer.message.insert(transfer.message.end(), added.begin(), added.end());
  ++transfer.received;
}

void RmppReceiver::acknowledge(const Transfer& transfer, const Packet& packet) {
  Mad ack = Mad::from(bytes_of(packet.mad).first(rmpp_data_offset(packet.mad.mgmt_class)));
  ack.method ^= kResponseBit;
  ack.set_rmpp({kRmppVersion, kRmppAck, kRmppActive, 0, transfer.received, transfer.window_end});
  slot_.send(packet.source(), ack);
}

}  // namespace sim
