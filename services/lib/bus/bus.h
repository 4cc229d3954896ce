#pragma once

#include <functional>
#include <string>

namespace weft::bus {

struct Message {
  std::string subject;
  /// Where the sender wants an answer; may be empty.
  std::string reply_to;
  std::string payload;
};

/// Core NATS: what one connection publishes arrives in order, or not at all.
class Bus {
 public:
  using Handler = std::function<void(const Message&)>;

  virtual ~Bus() = default;
  /// Never blocks. A payload is at most 1 MiB.
  virtual void publish(Message message) = 0;
  /// `handler` runs on the scheduler's thread, for as long as the bus lives. `pattern` may hold * and >.
  virtual void subscribe(const std::string& pattern, Handler handler) = 0;
};

}  // namespace weft::bus
