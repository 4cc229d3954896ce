#pragma once

#include <deque>

#include "common/port_memory.h"

namespace sim {

// The daemon's side of an open umad device: the queues to and from one program.
class UmadFile {
 public:
  UmadFile(const Fd& memory, Fd socket) : memory_(map_port_memory(memory)), socket_(std::move(socket)) {}

  int fd() const { return socket_.get(); }
  Ring& sent() { return memory_->sent; }

  // Queues a MAD or a reassembled message. False if the program has too many unread.
  bool deliver(UmadHeader header, ByteView message);
  // Lets the program see all that was delivered, at the cost of at most one system call.
  void publish();
  Bytes take_long_message();

  // Asks the program to wake us when there is work. False if there is some already.
  bool prepare_to_sleep(DaemonState state);
  // If the last publish() woke the program for many MADs, and it has yet to read them all.
  bool is_reading_batch() const { return has_new_batch_ && memory_->received.size() != 0; }
  void stay_awake() { memory_->daemon = DaemonState::kAwake; }
  // Takes the bytes by which the program woke us. False once it has closed the fd.
  bool read_wakeups();

 private:
  bool has_room() const { return memory_->received.size() + unpublished_ < Ring::kCapacity; }
  Record& append();

  MappedPortMemory memory_;
  Fd socket_;
  uint32_t unpublished_ = 0;
  bool has_new_batch_ = false;
  std::deque<Record> backlog_;
  std::deque<Bytes> long_messages_;
};

}  // namespace sim
