#pragma once

#include <mutex>

#include "common/port_memory.h"
#include "umad/attach.h"

namespace sim {

// A program's side of an open umad device. Threads may send and receive at once.
class Port {
 public:
  explicit Port(Attachment attachment);
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  // The fd is the program's: it may already have closed it, and the number may be another file's.
  ~Port() { socket_.release(); }

  int fd() const { return socket_.get(); }
  bool has_mad() const { return memory_->received.size() != 0; }

  uint32_t register_agent(const Registration& registration);
  void unregister_agent(uint32_t id);

  // As write() and read() on the device: they take a UmadHeader and a MAD, and return 0 or an errno.
  int write(ByteView umad);
  int read(std::span<uint8_t> umad);
  // For when the program has read all, and is about to wait.
  void end_batch();

 private:
  enum class AgentKind : uint8_t { kNone, kPlain, kRmpp };

  bool is_valid(const Record& record) const;
  Bytes call_daemon(Call what, ByteView body = {});
  void wake_daemon();
  void pop_received();
  int why_empty();

  Fd daemon_;
  Device device_;
  Fd socket_;
  MappedPortMemory memory_;
  std::array<std::atomic<AgentKind>, kMaxAgents> agents_{};
  std::atomic<bool> daemon_gone_ = false;
  bool just_read_ = false;
  std::mutex call_mutex_;
  std::mutex write_mutex_;
  std::mutex read_mutex_;
};

}  // namespace sim
