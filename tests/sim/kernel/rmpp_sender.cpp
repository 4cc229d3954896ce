#include "kernel/rmpp_sender.h"

#include <algorithm>

namespace sim {
namespace {

constexpr Duration kLongestAckWait = std::chrono::seconds(2);

Duration ack_wait(const Send& send) {
  return send.header.timeout_ms == 0 ? kLongestAckWait : std::min(send.timeout(), kLongestAckWait);
}

}  // namespace

bool RmppSender::start(const Send& send, ByteView message, Time now) {
  const size_t offset = rmpp_data_offset(send.mad.mgmt_class);
  const ByteView data = message.subspan(std::min(offset, message.size()));
  const size_t room = kMadSize - offset;
  const auto segments = static_cast<uint32_t>(std::max<size_t>(1, (data.size() + room - 1) / room));
  Transfer transfer{.send = send, .data = Bytes(data.begin(), data.end()), .segments = segments};

  if (!is_asked_through_shim(send.mad)) {
    slot_.send(send.peer(), segment(transfer, 1), std::min(message.size(), kMadSize));
    return true;
  }
  const auto [entry, is_new] = transfers_.try_emplace(TransferId::of_data(send.mad), std::move(transfer));
  if (is_new) send_window(entry->second, now);
  return is_new;
}

bool RmppSender::on_ack(const Mad& ack, Time now) {
  const auto found = transfers_.find(TransferId::of_ack(ack));
  if (found == transfers_.end()) return false;
  Transfer& transfer = found->second;
  const RmppHeader header = ack.rmpp();
  if (header.segment > transfer.window_end || header.segment < transfer.acknowledged) return true;

  if (header.segment == transfer.segments) {
    const Send& send = transfer.send;
    if (!send.mad.is_response() && send.header.timeout_ms != 0) requests_.add(send, now);
    transfers_.erase(found);
    return true;
  }
  if (header.segment > transfer.acknowledged) transfer.resends = 0;
  transfer.acknowledged = header.segment;
  transfer.window_end = std::max<uint32_t>(transfer.window_end, header.length_or_window);
  send_window(transfer, now);
  return true;
}

void RmppSender::cancel(const Agent& agent) {
  std::erase_if(transfers_, [&](const auto& entry) { return entry.second.send.agent == &agent; });
}

void RmppSender::expire(Time now) {
  if (now < earliest_) return;
  earliest_ = kNever;
  for (auto entry = transfers_.begin(); entry != transfers_.end();) {
    Transfer& transfer = entry->second;
    if (now < transfer.deadline || resend(transfer, now)) {
      earliest_ = std::min(earliest_, transfer.deadline);
      ++entry;
    } else {
      ++stats_.timeouts;
      transfer.send.report_timeout();
      entry = transfers_.erase(entry);
    }
  }
}

Mad RmppSender::segment(const Transfer& transfer, uint32_t number) {
  const size_t offset = rmpp_data_offset(transfer.send.mad.mgmt_class);
  const size_t room = kMadSize - offset;
  const size_t padding = transfer.segments * room - transfer.data.size();

  RmppHeader header{.version = kRmppVersion, .type = kRmppData, .flags = kRmppActive, .segment = number};
  if (number == 1) {
    header.flags |= kRmppFirst;
    header.length_or_window = static_cast<uint32_t>(transfer.segments * kRmppPayloadSize - padding);
  }
  if (number == transfer.segments) {
    header.flags |= kRmppLast;
    header.length_or_window = static_cast<uint32_t>(kRmppPayloadSize - padding);
  }
  Mad mad = Mad::from(bytes_of(transfer.send.mad).first(offset));
  mad.set_rmpp(header);
  const ByteView rest = ByteView(transfer.data).subspan((number - 1) * room);
  std::ranges::copy(rest.first(std::min(room, rest.size())), mad.raw() + offset);
  return mad;
}

void RmppSender::send_window(Transfer& transfer, Time now) {
  while (transfer.last_sent < std::min(transfer.window_end, transfer.segments)) {
    slot_.send(transfer.send.peer(), segment(transfer, ++transfer.last_sent));
  }
  transfer.deadline = now + ack_wait(transfer.send);
  earliest_ = std::min(earliest_, transfer.deadline);
}

bool RmppSender::resend(Transfer& transfer, Time now) {
  if (transfer.resends == transfer.send.header.retries) return false;
  ++transfer.resends;
  ++stats_.resends;
  transfer.last_sent = transfer.acknowledged;
  send_window(transfer, now);
  return true;
}

}  // namespace sim
