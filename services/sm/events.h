#pragma once

#include "lib/bus/messages.h"
#include "lib/service/context.h"
#include "sm/view.h"

namespace weft::sm {

/// Publishes the public events, whose schemas are in api/events. Those about tables, cables and nodes are
/// left out until subnet.up, which tells subscribers to read the whole state.
class Events {
 public:
  explicit Events(const Context& context);

  [[nodiscard]] const bus::EventCursor& cursor() const { return cursor_; }
  void begin_epoch();
  /// No more events about the fabric until the next subnet.up.
  void fall_silent() { subnet_is_up_ = false; }

  void subnet_up(const fabric::Topology& topology, std::string_view reason);
  void role(bus::Role previous, const bus::SmStatus& now);
  void routing_rejected(std::string_view reason);
  void trap(const mad::Notice& notice, const fabric::Node* issuer, std::uint64_t suppressed);
  void shape(const News& news);
  void lft_top(const fabric::Node& node, Lid top);
  void lft_block(const fabric::Node& node, std::size_t index, const fabric::LftBlock& ports);

 private:
  void link(std::string_view type, const fabric::LinkSummary& link);
  /// `members` are those of a JSON object, without its braces.
  void publish(std::string_view type, Guid about, std::string_view members);

  const Context& context_;
  bus::EventCursor cursor_;
  bool subnet_is_up_ = false;
};

std::string_view to_string(bus::Role role);
std::string_view meaning_of(const mad::Notice& notice);

}  // namespace weft::sm
