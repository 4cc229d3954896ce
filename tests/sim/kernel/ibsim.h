#pragma once

#include <list>

#include "common/protocol.h"
#include "kernel/clock.h"
#include "kernel/slot.h"

namespace sim {

// ibsim's control socket, and the slots that we hold. Calls wait for ibsim's answer and throw Error.
class Ibsim {
 public:
  Ibsim();
  Ibsim(const Ibsim&) = delete;
  Ibsim& operator=(const Ibsim&) = delete;
  ~Ibsim();

  bool is_running() const;

  // Our slot on the node with this name or description, or on the first node if it is empty.
  // It gets the requests that are sent to that node. Null if all ten slots are taken.
  Slot* slot_on(const std::string& host);
  void release(const Slot& slot);

  Device describe(const Slot& slot);
  void set_is_sm(const Slot& slot);
  void clear_is_sm(Slot& slot);

 private:
  enum class Command : uint32_t;
  struct Message;

  Slot* connect(const std::string& host, bool gets_requests);
  Slot* reconnect(Slot& slot, const std::string& host);
  void evict_dead_client(Slot& slot);
  Message ask(Command command, uint32_t slot, ByteView data = {});
  bool wait_for(int fd, short events, Time deadline);

  Fd control_;
  std::list<Slot> slots_;
};

}  // namespace sim
