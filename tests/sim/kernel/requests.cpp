#include "kernel/requests.h"

namespace sim {

bool Requests::add(const Send& request, Time now) {
  const Time deadline = now + request.timeout();
  earliest_ = std::min(earliest_, deadline);
  return waiting_.try_emplace(key_of(request.mad), Waiting{request, deadline}).second;
}

const Send* Requests::find(const Mad& response) const {
  const auto found = waiting_.find(key_of(response));
  return found == waiting_.end() ? nullptr : &found->second.request;
}

void Requests::cancel(const Agent& agent) {
  std::erase_if(waiting_, [&](const auto& entry) { return entry.second.request.agent == &agent; });
}

void Requests::expire(Time now) {
  if (now < earliest_) return;
  earliest_ = kNever;
  for (auto entry = waiting_.begin(); entry != waiting_.end();) {
    Waiting& waiting = entry->second;
    if (now < waiting.deadline || resend(waiting, now)) {
      earliest_ = std::min(earliest_, waiting.deadline);
      ++entry;
    } else {
      ++stats_.timeouts;
      waiting.request.report_timeout();
      entry = waiting_.erase(entry);
    }
  }
}

// Without the slot's number, which can change while a request is out.
uint64_t Requests::key_of(const Mad& mad) {
  return uint64_t{mad.mgmt_class} << 48 | uint64_t{mad.tid_high & 0xffff} << 32 | mad.tid_low;
}

bool Requests::resend(Waiting& waiting, Time now) {
  const Send& request = waiting.request;
  if (waiting.resends == request.header.retries) return false;
  ++waiting.resends;
  waiting.deadline = now + request.timeout();
  // An RMPP request has been acknowledged by now, and only goes on waiting.
  if (!request.is_segmented()) {
    ++stats_.resends;
    slot_.send(request.peer(), request.mad);
  }
  return true;
}

}  // namespace sim
