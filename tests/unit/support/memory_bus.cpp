#include "support/memory_bus.h"

#include <stdexcept>

namespace weft::test {
namespace {

std::string_view take_token(std::string_view& rest) {
  const std::string_view token = rest.substr(0, rest.find('.'));
  rest.remove_prefix(std::min(rest.size(), token.size() + 1));
  return token;
}

bool is_subject(const std::string& subject) {
  return !subject.empty() && subject.find_first_of(" \t\r\n*>") == std::string::npos &&
         subject.find("..") == std::string::npos && subject.front() != '.' && subject.back() != '.';
}

}  // namespace

bool subject_matches(std::string_view pattern, std::string_view subject) {
  while (!pattern.empty() && !subject.empty()) {
    const std::string_view wanted = take_token(pattern);
    if (wanted == ">") return true;
    if (take_token(subject) != wanted && wanted != "*") return false;
  }
  return pattern.empty() && subject.empty();
}

MemoryBus::Connection::~Connection() {
  for (Subscription& subscription : server_.subscriptions_) {
    if (subscription.connection == this) subscription.connection = nullptr;
  }
}

void MemoryBus::Connection::publish(bus::Message message) {
  constexpr std::size_t kMaxPayload = std::size_t{1} << 20;
  if (!is_subject(message.subject)) throw std::logic_error("not a subject: " + message.subject);
  if (message.payload.size() > kMaxPayload) throw std::logic_error("too large for " + message.subject);
  if (cut || server_.down) return;
  const Time now = server_.scheduler_.now();
  server_.last_arrival_ = std::max(server_.last_arrival_, now + kLatency + server_.delay);
  server_.agenda_.after(server_.last_arrival_ - now,
                        [&server = server_, message = std::move(message)] { server.deliver(message); });
}

void MemoryBus::Connection::subscribe(const std::string& pattern, Handler handler) {
  server_.subscriptions_.push_back({this, pattern, std::move(handler)});
}

void MemoryBus::deliver(const bus::Message& message) {
  subscriptions_.remove_if([](const Subscription& each) { return each.connection == nullptr; });
  for (const auto& [connection, pattern, handler] : subscriptions_) {
    if (down || connection == nullptr || connection->cut) continue;
    if (subject_matches(pattern, message.subject) && !(lose && lose(message))) handler(message);
  }
}

Recorder::Recorder(MemoryBus& server, const std::string& pattern) : connection_(server) {
  connection_.subscribe(pattern, [this](const bus::Message& message) { messages.push_back(message); });
}

std::vector<bus::Message> Recorder::on(std::string_view pattern) const {
  std::vector<bus::Message> matching;
  for (const bus::Message& message : messages) {
    if (subject_matches(pattern, message.subject)) matching.push_back(message);
  }
  return matching;
}

}  // namespace weft::test
