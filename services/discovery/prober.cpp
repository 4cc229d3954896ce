#include "discovery/prober.h"

namespace weft::discovery {

std::optional<mad::DirectedPath> Prober::route(Target target) const {
  if (target.node == kNoGuid) return mad::DirectedPath{};
  const fabric::Node* node = map_.topology().find(target.node);
  if (node == nullptr) return std::nullopt;
  const auto path =
      map_.paths().to({node, node->is_switch() ? kManagementPort : map_.topology().home().port});
  if (!path || target.through == kManagementPort) return path;
  return path->full() ? std::nullopt : std::optional(path->via(target.through));
}

void Prober::get(Target target, std::uint16_t attribute, bool urgent, OnReply on_reply,
                 std::uint32_t modifier) {
  const auto path = route(target);
  if (!path) return;
  engine_.submit({.attribute = attribute,
                  .modifier = modifier,
                  .route = *path,
                  .node = target.node,
                  .beyond = target.through,
                  .urgent = urgent},
                 std::move(on_reply));
}

void Prober::get_at_once(Target target, std::uint16_t attribute, std::uint32_t modifier,
                         const OnReply& on_reply) {
  const auto path = route(target);
  if (!path) {
    on_reply({.result = mad::Result::kCancelled});
    return;
  }
  engine_.submit({.attribute = attribute,
                  .modifier = modifier,
                  .route = *path,
                  .node = target.node,
                  .beyond = target.through,
                  .at_once = true,
                  .once = true},
                 on_reply);
}

void Prober::get_port(Target target, PortNum port, const fabric::Port* capabilities, bool urgent,
                      OnReply on_reply) {
  constexpr std::uint16_t kPortInfo = mad::attribute::kPortInfo;
  if (capabilities != nullptr && capabilities->known) {
    const bool extended = capabilities->info.has(mad::capability::kExtendedSpeeds);
    get(target, kPortInfo, urgent, std::move(on_reply),
        raw(port) | (extended ? mad::kKnowsExtendedSpeeds : 0));
    return;
  }
  // Most ports have extended speeds, so asking for them first saves a Get. An old device refuses the bit.
  auto or_plainly = [=, this, on_reply = std::move(on_reply)](const mad::Reply& reply) {
    if (reply.result == mad::Result::kRefused) {
      get(target, kPortInfo, urgent, on_reply, raw(port));
    } else {
      on_reply(reply);
    }
  };
  get(target, kPortInfo, urgent, std::move(or_plainly), raw(port) | mad::kKnowsExtendedSpeeds);
}

void Prober::follow_routes() {
  engine_.revise([this](mad::Request& request) {
    const auto path = route({request.node, request.beyond});
    if (!path) return mad::Engine::Revision::kCancel;
    if (*path == std::get<mad::DirectedPath>(request.route)) return mad::Engine::Revision::kKeep;
    request.route = *path;
    return mad::Engine::Revision::kResend;
  });
}

}  // namespace weft::discovery
