#include "lib/bus/requester.h"

#include <fmt/core.h>

#include <cstdlib>
#include <random>

namespace weft::bus {
namespace {

std::string new_inbox() {
  std::random_device random;
  return fmt::format("inbox.{:08x}{:08x}.", random(), random());
}

}  // namespace

Requester::Requester(PodBus& bus, Duration timeout)
    : bus_(bus), timeout_(timeout), inbox_(new_inbox()), deadlines_(bus.scheduler(), [this] { expire(); }) {
  bus_.subscribe(inbox_ + "*", [this](Guid, const Message& answer) {
    const char* id = answer.subject.c_str() + answer.subject.rfind('.') + 1;
    auto entry = pending_.extract(std::strtoull(id, nullptr, 10));
    // The server answers with an empty message when nobody listens.
    if (entry)
      entry.mapped().on_answer(answer.payload.empty() ? std::nullopt : std::optional(answer.payload));
    return true;
  });
}

void Requester::ask(Guid pod, std::string_view topic, std::string payload, OnAnswer on_answer) {
  pending_[++next_id_] = {bus_.scheduler().now() + timeout_, std::move(on_answer)};
  deadlines_.start_within(timeout_);
  bus_.send(pod, topic, std::move(payload), bus_.subject(pod, inbox_ + std::to_string(next_id_)));
}

void Requester::expire() {
  const Time now = bus_.scheduler().now();
  while (!pending_.empty() && pending_.begin()->second.deadline <= now) {
    pending_.extract(pending_.begin()).mapped().on_answer(std::nullopt);
  }
  if (!pending_.empty()) deadlines_.start(pending_.begin()->second.deadline - now);
}

}  // namespace weft::bus
