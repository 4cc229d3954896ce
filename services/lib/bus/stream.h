#pragma once

#include <cstdint>
#include <string>

#include "lib/bus/pod_bus.h"

// State that one service owns and others copy: a snapshot, then numbered deltas. A follower that sees a
// gap or a new epoch asks for a snapshot. Payloads are compressed, and cut to fit the bus.
namespace weft::bus {

enum class FrameKind : std::uint8_t { kHeartbeat = 1, kSnapshot = 2, kDelta = 3 };

class StreamPublisher {
 public:
  /// `snapshot` gives the whole state. It may first publish a delta with what it has held back.
  StreamPublisher(PodBus& bus, std::string_view topic, std::function<std::string()> snapshot);

  /// Publishes the first snapshot. Until then the stream is silent, and deltas are ignored.
  void open();
  [[nodiscard]] bool is_open() const { return open_; }
  void publish(const std::string& delta);

 private:
  void send(FrameKind kind, const std::string& payload);
  void send_snapshot();

  PodBus& bus_;
  std::string topic_;
  std::function<std::string()> snapshot_;
  std::uint64_t epoch_;
  std::uint64_t seq_ = 0;
  bool open_ = false;
  Time next_snapshot_at_;
  Timer heartbeat_;
  Timer snapshot_due_;
};

class StreamFollower {
 public:
  /// Gets each snapshot and delta in order. Returns false if it can't use one, which brings a snapshot.
  using Apply = std::function<bool(const std::string& payload)>;

  /// Follows the bus's own pod, if it has one.
  StreamFollower(PodBus& bus, std::string_view topic, Apply apply);

  void follow(Guid pod);
  /// It has missed nothing, as far as it knows.
  [[nodiscard]] bool in_step() const { return in_step_; }
  /// That of the last payload applied; a new one means that the publisher has restarted.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

 private:
  struct Position {
    FrameKind kind{};
    std::uint64_t epoch = 0;
    std::uint64_t seq = 0;

    bool operator==(const Position&) const = default;
  };

  bool receive(const std::string& bytes);
  [[nodiscard]] bool wants(const Position& position) const;
  bool deliver(const Position& position, bool compressed);
  void fall_behind();
  void ask();

  PodBus& bus_;
  std::string topic_;
  Apply apply_;
  Guid pod_{};
  bool in_step_ = false;
  std::uint64_t epoch_ = 0;
  std::uint64_t seq_ = 0;
  Time asked_at_;

  Position assembling_;
  std::uint32_t next_part_ = 0;
  std::string parts_;
};

}  // namespace weft::bus
