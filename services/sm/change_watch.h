#pragma once

#include "sm/switch_writer.h"

namespace weft::sm {

/// Follows up each sign of a change: clears the switch's PortStateChange, and only then has the switch read,
/// so that a later change sets the bit again. Signs that come meanwhile are coalesced, and a node that keeps
/// giving them is paced by itself, which delays no other.
class ChangeWatch {
 public:
  enum class Sign : std::uint8_t {
    /// The bit, as the walk found it. Ports that the walk saw in Init are about to be written anyway.
    kBitAtStart,
    kBit,
    /// Trap 144 or 145, which sets no bit.
    kLocalChange,
    kLinkTrap,
  };

  ChangeWatch(const Facilities& sm, SwitchWriter& switches);

  void note(Guid node, Sign sign);
  void advance();

  [[nodiscard]] bool clearing() const { return clearing_ > 0; }
  /// Some sign from this node has not led to a probe yet.
  [[nodiscard]] bool pending(Guid node) const;

 private:
  struct Case {
    std::optional<Sign> sign;
    bool clear_bit = false;
    bool clearing = false;
    /// Follow-ups without a calm spell between them.
    unsigned streak = 0;
    Time last;
  };

  void follow_up(const fabric::Node& node, Case& entry);
  void probe(Guid guid, Sign sign);
  void probe_stalled();

  const Facilities& sm_;
  SwitchWriter& switches_;
  std::map<Guid, Case> cases_;
  std::set<Guid> due_;
  std::size_t clearing_ = 0;
  /// Switches that sent a trap, and have yet to answer.
  std::set<Guid> awaited_;
  Timer pause_over_;
  Timer stalled_;
};

}  // namespace weft::sm
