#pragma once

#include <list>
#include <memory>
#include <string_view>
#include <vector>

#include "lib/bus/bus.h"
#include "support/virtual_scheduler.h"

namespace weft::test {

/// A NATS server. Messages arrive in order, `kLatency` after they were published.
class MemoryBus {
 public:
  static constexpr Duration kLatency = std::chrono::microseconds(100);

  /// One process's connection. What it has published still arrives after it is destroyed.
  class Connection final : public bus::Bus {
   public:
    explicit Connection(MemoryBus& server) : server_(server) {}
    ~Connection() override;
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    /// Throws std::logic_error for a subject or a size that a server would refuse.
    void publish(bus::Message message) override;
    void subscribe(const std::string& pattern, Handler handler) override;

    /// While set, it loses all that it publishes and all that it should receive.
    bool cut = false;

   private:
    MemoryBus& server_;
  };

  explicit MemoryBus(Scheduler& scheduler) : scheduler_(scheduler), agenda_(scheduler) {}

  /// While set, every message is lost.
  bool down = false;
  /// Added to kLatency. Messages stay in order when it changes.
  Duration delay{};
  /// Asked for each message and subscriber: true loses it for that one.
  std::function<bool(const bus::Message&)> lose;

 private:
  struct Subscription {
    /// Null once it has gone.
    const Connection* connection;
    std::string pattern;
    bus::Bus::Handler handler;
  };

  void deliver(const bus::Message& message);

  Scheduler& scheduler_;
  Time last_arrival_;
  std::list<Subscription> subscriptions_;
  Agenda agenda_;
};

/// By NATS's rules for * and >.
bool subject_matches(std::string_view pattern, std::string_view subject);

/// Keeps the messages that match a pattern.
class Recorder {
 public:
  Recorder(MemoryBus& server, const std::string& pattern);

  /// Those that also match a narrower pattern.
  [[nodiscard]] std::vector<bus::Message> on(std::string_view pattern) const;

  std::vector<bus::Message> messages;

 private:
  MemoryBus::Connection connection_;
};

}  // namespace weft::test
