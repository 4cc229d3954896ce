#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sm/routing/column.h"

namespace weft::routing {

/// Gives a cable its share of the load where no earlier routes can: it is new, its speed has changed, or
/// routes were laid while it was away.
class Leveller {
 public:
  /// It moves only entries that were laid in the epoch `since` or later; with 0, any.
  Leveller(Routing& routing, Epoch since);

  /// The LIDs whose routes it would look at.
  [[nodiscard]] std::size_t work() const { return lids_.size(); }
  /// Takes the routes that the cable shortens, and then evens the load among it and its siblings: the
  /// cables from its lower switch to the same level.
  void level(End cable, std::span<const std::uint32_t> levels);

 private:
  /// Sibling links of one direction.
  struct Bundle {
    SwitchId node = 0;
    bool incoming = false;
    std::vector<Port> ports;
    /// The weighted load that each would have if all had the same.
    double fair = 0;
  };

  [[nodiscard]] bool may_move(Lid lid, SwitchId node) const;
  bool take_if_shorter(Column& column, End start);
  void shorten(Column& column, End start);

  [[nodiscard]] Bundle siblings(End cable, bool incoming, std::span<const std::uint32_t> levels) const;
  [[nodiscard]] End start_of(const Bundle& bundle, Port port) const;
  [[nodiscard]] const Link& member(const Bundle& bundle, Port port) const;
  [[nodiscard]] const Link* crossing(const Column& column, const Bundle& bundle, End start) const;
  void even_out(const Bundle& bundle);
  void even_out_around(SwitchId lower, SwitchId upper, std::span<const std::uint32_t> levels);
  void even_out_above(SwitchId node, std::span<const std::uint32_t> levels);
  [[nodiscard]] std::int64_t peak_before(const Column& column, SwitchId node) const;
  void relieve(Column& column, const Bundle& bundle, End start, bool to_join);
  void divert(Column& column, const Bundle& bundle, const Link& busy, SwitchId node, bool to_join);

  Routing& routing_;
  Network& network_;
  Epoch since_;
  /// Scattered, since neighbouring hosts that share a link suffer in shift traffic.
  std::vector<Lid> lids_;
};

}  // namespace weft::routing
