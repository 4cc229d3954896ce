#pragma once

#include "discovery/map.h"
#include "lib/mad/engine.h"

namespace weft::discovery {

/// Whom to ask: a node that has a directed route, or whatever is cabled to one of its ports.
struct Target {
  /// kNoGuid for the local port, before anything is known.
  Guid node{};
  /// kManagementPort for the node itself.
  PortNum through{};

  static Target at(Guid node) { return {node, kManagementPort}; }
  static Target behind(fabric::Place place) { return {place.node, place.port}; }
};

/// Sends Gets along the map's directed routes. It has no way to send a Set.
class Prober {
 public:
  using OnReply = mad::Engine::OnReply;

  Prober(mad::Engine& engine, const Map& map) : engine_(engine), map_(map) {}

  [[nodiscard]] bool reaches(Target target) const { return route(target).has_value(); }
  /// Without a route it sends nothing, and the handler never runs. It gets Result::kCancelled if the route is
  /// lost later.
  void get(Target target, std::uint16_t attribute, bool urgent, OnReply on_reply, std::uint32_t modifier = 0);
  /// Passes all queues, and is not repeated. Without a route the handler runs before this returns.
  void get_at_once(Target target, std::uint16_t attribute, std::uint32_t modifier, const OnReply& on_reply);
  /// `capabilities` is the node's end port, if that is known yet.
  void get_port(Target target, PortNum port, const fabric::Port* capabilities, bool urgent, OnReply on_reply);
  /// After routes have changed: sends again what is under way on an old one, and cancels what has none.
  void follow_routes();

 private:
  [[nodiscard]] std::optional<mad::DirectedPath> route(Target target) const;

  mad::Engine& engine_;
  const Map& map_;
};

}  // namespace weft::discovery
