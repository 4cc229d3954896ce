#pragma once

#include "common/mad.h"

// Calls to the daemon, one at a time on a stream socket. Each is a CallHeader and a body, and is answered
// by a ReplyHeader and a body. The body of a failure is advice for the user, or empty.
namespace sim {

enum class Call : uint32_t {
  kAttach,      // SIM_HOST's value -> Device. Comes before all others but kStats.
  kOpenPort,    // With two fds: the port's memory, and the daemon's end of the port's socket.
  kRegister,    // Registration -> the agent's id, a uint32_t.
  kUnregister,  // The agent's id.
  kSend,        // A UmadHeader and a message of any length; for what does not fit in the ring.
  kFetch,       // -> the oldest received message that was longer than a Record.
  kTakeIssm,    // Answered once the caller holds issm, which it does until it hangs up.
  kTryIssm,     // The same, but EAGAIN if it is held.
  kStats,       // -> JSON.
};

struct CallHeader {
  Call call;
  uint32_t size;
};

struct ReplyHeader {
  int32_t error;
  uint32_t size;
};

constexpr size_t kMaxPassedFds = 2;
constexpr uint32_t kMaxAgents = 32;

struct Registration {
  std::array<uint64_t, 2> methods;
  uint8_t mgmt_class;
  uint8_t class_version;
  uint8_t rmpp_version;
  bool user_rmpp;

  bool kernel_does_rmpp() const { return rmpp_version != 0 && !user_rmpp; }
  bool claims(uint8_t method) const { return method < 128 && (methods[method / 64] >> method % 64 & 1) != 0; }
};

struct NodeInfo {
  uint8_t base_version;
  uint8_t class_version;
  uint8_t type;
  uint8_t port_count;
  Be64 system_guid;
  Be64 node_guid;
  Be64 port_guid;
  Be16 partition_cap;
  Be16 device_id;
  Be32 revision;
  uint8_t local_port;

  bool is_switch() const { return type == 2; }
};

// The node that a program runs on. Programs get a switch's port 0 or an adapter's port 1.
struct Device {
  NodeInfo node;
  SmpData port_info;
  std::array<Be16, 32> pkeys;

  uint8_t port_number() const { return node.is_switch() ? 0 : 1; }
};

}  // namespace sim
