#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sm/routing/cabling.h"

namespace weft::routing {

/// What repairs have displaced since the last full routing, so that it can be put back when a cable or a
/// switch returns. It is only advice: whatever is put back is checked first.
class History {
 public:
  /// In four bytes, since a fabric that splits leaves millions.
  class Entry {
   public:
    Entry(SwitchId node, Port port) : bits_(node << 8 | port) {}
    [[nodiscard]] SwitchId node() const { return bits_ >> 8; }
    [[nodiscard]] Port port() const { return static_cast<Port>(bits_); }

   private:
    std::uint32_t bits_;
  };

  /// Entries of one column as they were before the repair of `epoch`. A switch's first one counts.
  struct Layer {
    Epoch epoch = 0;
    std::vector<Entry> entries;
  };
  /// Oldest first.
  using Layers = std::vector<Layer>;
  using Ranks = std::vector<std::uint32_t>;

  void record(Lid lid, Epoch now, Entry entry);
  void record(Epoch now, Ranks ranks);

  std::map<Lid, Layers> columns;
  /// When the LIDs were first routed that the last full routing did not know.
  std::map<Lid, Epoch> born_at;
  /// Oldest first, so the first is that of the last full routing.
  std::vector<Ranks> rankings;
  /// A cable that was away then may have kept a better ranking from being chosen.
  Epoch reranked_at = 0;
  /// A cable has returned that may allow an earlier ranking.
  bool rankings_due = false;
};

}  // namespace weft::routing
