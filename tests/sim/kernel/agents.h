#pragma once

#include <list>

#include "common/protocol.h"
#include "kernel/umad_file.h"

namespace sim {

// The top half of a request's TID: ibsim's slot in 16 bits, this flag, and the agent's tag.
// An asker under ibsim-run lacks the flag, and takes no part in RMPP.
constexpr uint32_t kTidIsOurs = 0x8000;
constexpr uint32_t kTidTagMask = 0x7fff;

inline bool is_asked_through_shim(const Mad& mad) { return (mad.tid_high & kTidIsOurs) != 0; }

struct Agent {
  UmadFile* file;
  uint32_t id;   // What the program calls it.
  uint16_t tag;  // What TIDs call it; never 0.
  Registration registration;
};

// Who has registered for what on one port.
class Agents {
 public:
  // Throws EINVAL if the registration is bad or claims a method that has an owner, ENOMEM after 32.
  const Agent& add(UmadFile& file, const Registration& registration);
  void remove(const Agent& agent);

  const Agent* find(const UmadFile& file, uint32_t id) const;
  // The one that sent the request, for a response; the owner of the method, for a request.
  const Agent* addressee(const Mad& mad) const;

 private:
  template <class Predicate>
  const Agent* find_if(Predicate matches) const;
  uint16_t free_tag();

  std::list<Agent> agents_;
};

}  // namespace sim
