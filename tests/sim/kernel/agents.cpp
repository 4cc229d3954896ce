#include "kernel/agents.h"

#include <algorithm>

namespace sim {
namespace {

bool is_valid(const Registration& wanted) {
  constexpr uint8_t kFirstInvalidClass = 0x50;
  if (wanted.mgmt_class >= kFirstInvalidClass && wanted.mgmt_class != kClassDirectedSmp) return false;
  return wanted.rmpp_version == 0 || (wanted.rmpp_version == 1 && rmpp_data_offset(wanted.mgmt_class) != 0);
}

bool clash(const Registration& one, const Registration& other) {
  return one.mgmt_class == other.mgmt_class && one.class_version == other.class_version &&
         ((one.methods[0] & other.methods[0]) != 0 || (one.methods[1] & other.methods[1]) != 0);
}

}  // namespace

template <class Predicate>
const Agent* Agents::find_if(Predicate matches) const {
  const auto found = std::ranges::find_if(agents_, matches);
  return found == agents_.end() ? nullptr : &*found;
}

const Agent& Agents::add(UmadFile& file, const Registration& registration) {
  uint32_t id = 0;
  while (find(file, id)) ++id;
  if (id == kMaxAgents || agents_.size() == kTidTagMask) throw Error(ENOMEM);
  const auto is_rival = [&](const Agent& agent) { return clash(agent.registration, registration); };
  if (!is_valid(registration) || find_if(is_rival)) throw Error(EINVAL);
  return agents_.emplace_back(Agent{&file, id, free_tag(), registration});
}

void Agents::remove(const Agent& agent) {
  agents_.remove_if([&](const Agent& other) { return &other == &agent; });
}

const Agent* Agents::find(const UmadFile& file, uint32_t id) const {
  return find_if([&](const Agent& agent) { return agent.file == &file && agent.id == id; });
}

const Agent* Agents::addressee(const Mad& mad) const {
  if (mad.is_response()) {
    const uint32_t tag = is_asked_through_shim(mad) ? mad.tid_high & kTidTagMask : 0;
    return find_if([&](const Agent& agent) { return agent.tag == tag; });
  }
  return find_if([&](const Agent& agent) {
    const Registration& owned = agent.registration;
    return owned.mgmt_class == mad.mgmt_class && owned.class_version == mad.class_version &&
           owned.claims(mad.method);
  });
}

// Tags go round over all ports, so that a new program is not sent the answers to an old one's requests.
uint16_t Agents::free_tag() {
  static uint16_t last = 0;
  do {
    last = static_cast<uint16_t>(last % kTidTagMask + 1);
  } while (find_if([](const Agent& agent) { return agent.tag == last; }));
  return last;
}

}  // namespace sim
