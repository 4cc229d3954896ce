#pragma once

#include <deque>

#include "sm/facilities.h"

namespace weft::sm {

/// Holds a cable that goes down three times in a minute. The hold starts at sm.flap_hold, and doubles with
/// each further drop; a cable that behaves for ten minutes after its hold starts afresh.
class FlapDamper {
 public:
  /// `on_change` gets the leading end of a cable whose hold began or ended.
  FlapDamper(const Facilities& sm, std::function<void(fabric::Place)> on_change);

  void note_drop(const fabric::LinkSummary& link);
  [[nodiscard]] bool holds(fabric::PortRef end) const;
  void add_reasons(Reasons& reasons) const;

 private:
  struct History {
    fabric::Place far_end;
    std::deque<Time> drops;
    unsigned holds = 0;
    bool held = false;
    /// The end of the hold; after it, when the history is forgotten.
    Time until;
  };

  void expire();
  [[nodiscard]] bus::Reason explain(fabric::Place place, const History& history) const;

  const Facilities& sm_;
  std::function<void(fabric::Place)> on_change_;
  std::map<fabric::Place, History> cables_;
  Timer next_expiry_;
};

}  // namespace weft::sm
