#pragma once

#include <deque>
#include <set>

#include "kernel/connection.h"
#include "kernel/ibsim.h"
#include "kernel/mad_layer.h"

namespace sim {

// A node on which programs run.
class Host {
 public:
  Host(Ibsim& ibsim, Slot& slot, Overlay& overlay, Stats& stats)
      : ibsim_(ibsim), slot_(slot), mads_(slot, ibsim.describe(slot), overlay, stats) {}

  Slot& slot() { return slot_; }
  MadLayer& mads() { return mads_; }

  // SIM_HOST may give the node's name, its description or nothing.
  void add_alias(const std::string& name) { aliases_.insert(name); }
  bool is_called(const std::string& name) const {
    return name == slot_.node_name() || aliases_.contains(name);
  }

  void enter() { ++users_; }
  // Also gives up issm, or the wait for it.
  void leave(const Connection& user, Time now);
  Time unused_since() const { return users_ == 0 && !slot_.has_unsent() ? last_left_ : kNever; }

  bool is_issm_held() const { return !issm_queue_.empty(); }
  // Replies to `user` once issm is theirs.
  void queue_for_issm(Connection& user);

 private:
  Ibsim& ibsim_;
  Slot& slot_;
  MadLayer mads_;
  std::set<std::string> aliases_;
  size_t users_ = 0;
  Time last_left_;
  std::deque<Connection*> issm_queue_;  // The first is the holder.
};

}  // namespace sim
