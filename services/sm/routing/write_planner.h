#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "lib/fabric/switch_table.h"
#include "sm/routing/router.h"

namespace weft::routing {

struct BlockWrite {
  Guid switch_guid{};
  std::uint16_t block = 0;
  fabric::LftBlock ports{};
};

/// Writes that are safe in any order, and also if any of them is lost.
struct Wave {
  std::vector<BlockWrite> writes;
  /// They withdraw routes whose turns a new ranking bans: let the queues empty before the next wave.
  bool drain = false;
};

struct SwitchView {
  /// Never null for a switch that the router has. A block that is not known carries no traffic.
  const fabric::SwitchTable* acknowledged = nullptr;
  /// False while the switch is being left alone after a failure. What depends on it waits.
  bool writable = true;
};

/// Leads the switches from what they hold to the router's tables, with no loop at any step.
class WritePlanner {
 public:
  using Lookup = std::function<SwitchView(Guid)>;

  WritePlanner();
  WritePlanner(WritePlanner&&) noexcept;
  WritePlanner& operator=(WritePlanner&&) noexcept;
  ~WritePlanner();

  /// Call with every outcome of Router::update, rejected ones too.
  void note(const Outcome& outcome);
  /// What this switch holds was read back, or lost in a reboot: it may be anything.
  void recheck(Guid switch_guid);
  /// This write got no reply, so its block may hold either content until a later write is acknowledged.
  void lost(const BlockWrite& write);
  /// This write was acknowledged, and the switch's table shows it.
  void acknowledged(const BlockWrite& write);

  /// The next at most `limit` writes; none if the tables are in place, or if all that remains waits for
  /// a switch that is not writable. Call only when every write of the last wave is acknowledged, refused,
  /// lost, or was never sent.
  Wave next(const Router& router, const Lookup& lookup, std::size_t limit);

  /// After an empty wave: the switches whose tables still differ from the router's; after a rejection, all.
  [[nodiscard]] std::vector<Guid> unfinished() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft::routing
