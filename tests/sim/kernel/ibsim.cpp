#include "kernel/ibsim.h"

#include <poll.h>

#include <algorithm>

#include "common/socket.h"

namespace sim {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t kMagic = 0xdeadbeef;
constexpr Duration kEvictionPatience = 200ms;
// Clients of ibsim's own library use their process id, which stays below this.
constexpr uint32_t kFirstClientId = 1 << 30;

struct ClientInfo {
  uint32_t id;  // The slot, in the answer.
  uint32_t qp;
  uint32_t gets_requests;
  std::array<char, 32> node;
};

uint32_t bind_to_free_id(const Fd& socket, const std::string& prefix) {
  uint32_t id = kFirstClientId;
  while (!bind_socket(socket, prefix + std::to_string(id))) ++id;
  return id;
}

}  // namespace

enum class Ibsim::Command : uint32_t {
  kRefused = 0,
  kConnect = 1,
  kDisconnect = 2,
  kGetNodeInfo = 7,
  kGetPortInfo = 8,
  kSetIssm = 9,
  kGetPkeys = 10,
};

struct Ibsim::Message {
  uint32_t magic;
  uint32_t slot;
  Command command;
  uint32_t length;  // ibsim ignores it.
  SmpData data;
};

Ibsim::Ibsim() : control_(make_socket(SOCK_DGRAM | SOCK_NONBLOCK)) {
  bind_to_free_id(control_, "ctl");
  connect_to_ibsim(control_);
}

Ibsim::~Ibsim() {
  for (const Slot& slot : slots_) {
    const Message goodbye{kMagic, slot.number(), Command::kDisconnect};
    send(control_.get(), &goodbye, sizeof goodbye, MSG_NOSIGNAL);
  }
}

// ibsim ignores an empty datagram, and a new ibsim of the same name is not this socket's peer.
bool Ibsim::is_running() const { return send(control_.get(), "", 0, MSG_NOSIGNAL) == 0 || errno == EAGAIN; }

Slot* Ibsim::slot_on(const std::string& host) {
  if (host.size() >= sizeof(ClientInfo::node)) throw Error(ENODEV, "SIM_HOST may have at most 31 characters");
  if (Slot* slot = connect(host, true)) return slot;

  // ibsim gives no reason for a refusal, so try what else it would accept.
  Slot* slot = connect(host, false);
  if (!slot) {
    slot = connect("", false);
    if (!slot) return nullptr;
    release(*slot);
    throw Error(ENODEV, "the simulated fabric has no node \"" + host + "\"; check SIM_HOST");
  }
  Slot& oldest = *std::ranges::find(slots_, slot->node_name(), &Slot::node_name);
  if (&oldest != slot) {
    release(*slot);
    return &oldest;
  }
  evict_dead_client(*slot);
  return reconnect(*slot, host);
}

void Ibsim::release(const Slot& slot) {
  const uint32_t number = slot.number();
  // The socket must outlive the slot, or ibsim would take us for dead and clear IsSM.
  std::list<Slot> leaving;
  leaving.splice(leaving.end(), slots_, std::ranges::find(slots_, slot.fd(), &Slot::fd));
  ask(Command::kDisconnect, number);
}

Device Ibsim::describe(const Slot& slot) {
  return {read_as<NodeInfo>(ask(Command::kGetNodeInfo, slot.number()).data),
          ask(Command::kGetPortInfo, slot.number()).data,
          read_as<decltype(Device::pkeys)>(ask(Command::kGetPkeys, slot.number()).data)};
}

void Ibsim::set_is_sm(const Slot& slot) { ask(Command::kSetIssm, slot.number(), bytes_of(uint32_t{1})); }

// Clearing IsSM also stops requests from reaching the slot that does it, so another slot does it.
void Ibsim::clear_is_sm(Slot& slot) {
  if (const Slot* spare = connect(slot.node_name(), false)) {
    ask(Command::kSetIssm, spare->number());
    release(*spare);
    return;
  }
  ask(Command::kSetIssm, slot.number());
  ask(Command::kDisconnect, slot.number());
  Slot* fresh = connect(slot.node_name(), true);
  if (!fresh) throw Error(ENODEV, "another program took our slot in ibsim");
  slot.take_over(*fresh);
  slots_.pop_back();
}

Slot* Ibsim::connect(const std::string& host, bool gets_requests) {
  Fd socket = make_socket(SOCK_DGRAM | SOCK_NONBLOCK);
  ClientInfo client{.id = bind_to_free_id(socket, "in"), .gets_requests = gets_requests};
  host.copy(client.node.data(), client.node.size() - 1);
  const Message answer = ask(Command::kConnect, 0, bytes_of(client));
  if (answer.command == Command::kRefused) return nullptr;
  client = read_as<ClientInfo>(answer.data);
  client.node.back() = '\0';
  if (!connect_socket(socket, "out" + std::to_string(client.id))) throw Error(ENODEV, "ibsim has ended");
  return &slots_.emplace_back(std::move(socket), client.id, client.node.data());
}

// If a live program under ibsim-run gets the node's requests, ours can still ask.
Slot* Ibsim::reconnect(Slot& slot, const std::string& host) {
  release(slot);
  Slot* fresh = connect(host, true);
  return fresh ? fresh : connect(host, false);
}

// A killed daemon's slot stays taken until ibsim fails to write to it, so give ibsim a reason to try.
void Ibsim::evict_dead_client(Slot& slot) {
  slot.send({kPermissiveLid, 0}, Mad::smp_get(kClassDirectedSmp, kSmInfo));
  slot.flush();
  wait_for(slot.fd(), POLLIN, Clock::now() + kEvictionPatience);
}

// There is no time limit: ibsim exits if it gets to a CONNECT whose asker has given up.
Ibsim::Message Ibsim::ask(Command command, uint32_t slot, ByteView data) {
  Message message{kMagic, slot, command};
  std::ranges::copy(data, message.data.begin());
  const int fd = control_.get();
  const bool is_sent = wait_for(fd, POLLOUT, kNever) && send(fd, &message, sizeof message, MSG_NOSIGNAL) > 0;
  if (!is_sent || !wait_for(fd, POLLIN, kNever) || recv(fd, &message, sizeof message, 0) <= 0) {
    throw Error(ENODEV, "ibsim has ended");
  }
  return message;
}

// Keeps reading every slot meanwhile, since ibsim would never get past a full one.
bool Ibsim::wait_for(int fd, short events, Time deadline) {
  constexpr int kLookForIbsimMs = 100;
  std::vector<pollfd> fds{{fd, events}};
  for (const Slot& slot : slots_) fds.push_back({slot.fd(), POLLIN});
  while (Clock::now() < deadline) {
    if (poll(fds.data(), fds.size(), kLookForIbsimMs) == 0 && !is_running()) break;
    if (fds[0].revents != 0) return true;
    for (Slot& slot : slots_) slot.receive();
  }
  return false;
}

}  // namespace sim
