#include "lib/bus/pod_bus.h"

#include <fmt/core.h>

#include <charconv>

#include "lib/fabric/names.h"

namespace weft::bus {
namespace {

std::string root_of(const std::string& fabric) { return "weft.internal." + fabric + "."; }

Guid parse_pod(std::string_view rest) {
  std::uint64_t guid = 0;
  if (rest.starts_with("0x")) std::from_chars(rest.data() + 2, rest.data() + rest.size(), guid, 16);
  return Guid{guid};
}

}  // namespace

std::string PodBus::subject(Guid pod, std::string_view topic) const {
  return fmt::format("{}{}.{}", root_of(fabric_), pod == kNoGuid ? "*" : fabric::to_string(pod), topic);
}

void PodBus::send(Guid pod, std::string_view topic, std::string payload, std::string reply_to) {
  bus_.publish({subject(pod, topic), std::move(reply_to), std::move(payload)});
}

void PodBus::subscribe(std::string_view topic, Handler handler) {
  const std::size_t root_size = root_of(fabric_).size();
  bus_.subscribe(subject(pod_, topic),
                 [this, root_size, handler = std::move(handler)](const Message& message) {
                   const Guid pod = parse_pod(std::string_view(message.subject).substr(root_size));
                   if (pod == kNoGuid || !handler(pod, message)) ++bad_messages_;
                 });
}

void PodBus::serve(std::string_view topic,
                   std::function<std::optional<std::string>(const std::string&)> answer) {
  subscribe(topic, [this, answer = std::move(answer)](Guid, const Message& request) {
    // An answer sent just anywhere could pass for one of our public events.
    if (!request.reply_to.starts_with(root_of(fabric_))) return false;
    std::optional<std::string> reply = answer(request.payload);
    if (reply) bus_.publish({.subject = request.reply_to, .payload = std::move(*reply)});
    return reply.has_value();
  });
}

std::uint64_t PodBus::next_epoch() {
  // Milliseconds stay exact in a JSON reader that has only doubles.
  const auto now = std::chrono::floor<std::chrono::milliseconds>(scheduler_.wall_time().time_since_epoch());
  return last_epoch_ = std::max<std::uint64_t>(last_epoch_ + 1, now.count());
}

}  // namespace weft::bus
