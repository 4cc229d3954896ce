#pragma once

#include <sys/socket.h>

#include "common/fd.h"
#include "common/mad.h"

namespace sim {

// Where a MAD goes to, or came from.
struct Peer {
  uint16_t lid;
  uint32_t qp;
};

// A datagram to or from ibsim.
struct Packet {
  Be16 dlid;
  Be16 dlid_padding;
  Be16 slid;
  Be16 slid_padding;
  Be32 destination_qp;
  Be32 source_qp;
  Be32 status;  // Not 0 in one of our own packets that could not be delivered.
  Be32 status_padding;
  Be64 length;
  Mad mad;

  Peer source() const { return {slid, source_qp}; }
};
static_assert(sizeof(Packet) == 288);

// One of ibsim's ten places for a client: packets to and from one node, moved in batches, never blocking.
class Slot {
 public:
  Slot(Fd socket, uint32_t number, std::string node_name);

  int fd() const { return socket_.get(); }
  uint32_t number() const { return number_; }
  const std::string& node_name() const { return node_name_; }

  // Goes on through the socket of `fresh`, with what is queued.
  void take_over(Slot& fresh);

  void send(Peer to, const Mad& mad, size_t length = kMadSize);
  // Hands ibsim as many queued packets as it has room for, and returns their number.
  size_t flush();
  bool has_unsent() const { return !outbox_.empty(); }

  // Moves all that ibsim has written to the inbox. ibsim spins, serving nobody, while our socket is full.
  void receive();
  std::vector<Packet>& inbox() { return inbox_; }

 private:
  static constexpr size_t kBatch = 64;

  void aim_at(std::span<Packet> packets);

  Fd socket_;
  uint32_t number_;
  std::string node_name_;
  std::vector<Packet> outbox_;
  size_t flushed_ = 0;
  std::vector<Packet> inbox_;
  std::array<Packet, kBatch> arrivals_{};
  std::array<iovec, kBatch> buffers_{};
  std::array<mmsghdr, kBatch> messages_{};
};

}  // namespace sim
