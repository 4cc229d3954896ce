#pragma once

#include <infiniband/umad.h>
#include <sys/mman.h>

#include <atomic>
#include <memory>

#include "common/fd.h"
#include "common/mad.h"

namespace sim {

// ib_user_mad without its flexible array, which cannot be a member.
struct UmadHeader {
  uint32_t agent_id;
  uint32_t status;
  uint32_t timeout_ms;
  uint32_t retries;
  uint32_t length;  // Of this header and the whole MAD.
  ib_mad_addr_t address;

  size_t mad_length() const { return length - sizeof(UmadHeader); }
  void set_mad_length(size_t size) { length = static_cast<uint32_t>(sizeof(UmadHeader) + size); }
};
static_assert(sizeof(UmadHeader) == sizeof(ib_user_mad));

struct Record {
  UmadHeader header;
  Mad mad;  // Of a longer message, the start.
};

// A queue from one process to another. Records become visible to the reader when they are published.
class Ring {
 public:
  static constexpr uint32_t kCapacity = 256;

  uint32_t size() const { return size_; }

  Record& append() { return records_[tail_++ % kCapacity]; }
  // True if the ring was empty.
  bool publish(uint32_t count) { return size_.fetch_add(count) == 0; }

  const Record& front() const { return records_[head_ % kCapacity]; }
  // True if the ring is now empty.
  bool pop() {
    ++head_;
    return size_.fetch_sub(1) == 1;
  }

 private:
  std::atomic<uint32_t> size_;
  uint32_t head_;
  uint32_t tail_;
  alignas(64) std::array<Record, kCapacity> records_;
};

enum class DaemonState : uint8_t {
  kAwake,
  kAsleep,       // Any MAD that the program sends must wake it.
  kAwaitsBatch,  // It wants waking when the program has read all, and soon looks by itself.
};

// What a program and the daemon share for one open port, so that a MAD costs neither a system call.
// The port's fd is a socket that carries only single bytes. The daemon writes one whenever `received`
// stops being empty, and the program reads one whenever it empties it: so poll() tells the truth.
// The program writes one to wake the daemon.
struct PortMemory {
  Ring sent;
  Ring received;
  std::atomic<DaemonState> daemon;
  std::atomic<bool> has_backlog;  // The daemon holds records for which `received` had no room.
};

struct Unmap {
  void operator()(PortMemory* memory) const { munmap(memory, sizeof *memory); }
};
using MappedPortMemory = std::unique_ptr<PortMemory, Unmap>;

inline MappedPortMemory map_port_memory(const Fd& file) {
  void* memory = mmap(nullptr, sizeof(PortMemory), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) throw Error(ENOMEM, "cannot map a port's memory");
  return MappedPortMemory(static_cast<PortMemory*>(memory));
}

}  // namespace sim
