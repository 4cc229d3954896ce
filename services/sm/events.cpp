#include "sm/events.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lib/fabric/names.h"

namespace weft::sm {
namespace {

using Json = nlohmann::json;

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string members_of(const Json& object) {
  const std::string text = dump(object);
  return text.substr(1, text.size() - 2);
}

Json json_of(const fabric::NodeSummary& node) {
  return {
      {"guid", fabric::to_string(node.guid)}, {"name", node.name}, {"type", fabric::to_string(node.type)}};
}

Json json_of(const fabric::LinkSummary::End& end) {
  Json json = json_of(end.node);
  json["port"] = raw(end.port);
  return json;
}

std::string switch_members(const fabric::Node& node) {
  return fmt::format(R"("switch_guid":"{}","switch_name":{})", fabric::to_string(node.guid), dump(node.name));
}

std::string rfc3339(WallTime time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(second)),
                     (time - second) / std::chrono::microseconds(1));
}

}  // namespace

std::string_view to_string(bus::Role role) {
  if (role == bus::Role::kMaster) return "master";
  return role == bus::Role::kStandby ? "standby" : "discovering";
}

std::string_view meaning_of(const mad::Notice& notice) {
  if (!notice.generic) return "vendor-specific";
  switch (notice.number) {
    case mad::trap::kLinkStateChange:
      return "a port of the switch changed state";
    case 129:
      return "too many link errors";
    case 130:
      return "too many buffer overruns";
    case 131:
      return "flow control timed out";
    case mad::trap::kLocalChange:
      return "capabilities or description changed";
    case mad::trap::kSystemGuidChange:
      return "system image GUID changed";
    case 256:
      return "wrong M_Key";
    case 257:
    case 259:
      return "wrong P_Key";
    case 258:
      return "wrong Q_Key";
    default:
      return "unknown";
  }
}

Events::Events(const Context& context) : context_(context) { begin_epoch(); }

void Events::begin_epoch() { cursor_ = {.epoch = context_.bus.next_epoch()}; }

void Events::publish(std::string_view type, Guid about, std::string_view members) {
  const std::uint64_t seq = ++cursor_.seq[std::string(type)];
  context_.bus.bus().publish(
      {.subject = fmt::format("weft.v1.{}.{}.{}", context_.bus.fabric(), type, fabric::to_string(about)),
       .payload = fmt::format(
           R"({{"type":"{}","time":"{}","source":{{"service":"sm","port_guid":"{}"}},"epoch":{},"seq":{},{}}})",
           type, rfc3339(context_.scheduler.wall_time()), fabric::to_string(context_.bus.pod()),
           cursor_.epoch, seq, members)});
}

void Events::subnet_up(const fabric::Topology& topology, std::string_view reason) {
  subnet_is_up_ = true;
  publish("subnet.up", context_.bus.pod(),
          members_of({{"reason", reason},
                      {"nodes", topology.nodes().size()},
                      {"switches", topology.switch_count()},
                      {"links", topology.link_count()}}));
}

void Events::role(bus::Role previous, const bus::SmStatus& now) {
  Json master;
  if (now.master) {
    master = {{"port_guid", fabric::to_string(now.master->port_guid)},
              {"name", now.master->name},
              {"lid", raw(now.master->lid)},
              {"priority", now.master->priority}};
  }
  publish("sm.role", context_.bus.pod(),
          members_of({{"role", to_string(now.role)},
                      {"previous_role", to_string(previous)},
                      {"reason", now.why},
                      {"master", master}}));
}

void Events::routing_rejected(std::string_view reason) {
  publish("routing.rejected", context_.bus.pod(), members_of({{"reason", reason}}));
}

void Events::trap(const mad::Notice& notice, const fabric::Node* issuer, std::uint64_t suppressed) {
  publish("sm.trap", issuer != nullptr ? issuer->guid : context_.bus.pod(),
          members_of({{"number", notice.number},
                      {"generic", notice.generic},
                      {"meaning", meaning_of(notice)},
                      {"issuer_lid", raw(notice.issuer)},
                      {"node", issuer != nullptr ? json_of(summarize(*issuer)) : Json()},
                      {"suppressed", suppressed}}));
}

void Events::link(std::string_view type, const fabric::LinkSummary& link) {
  publish(type, link.a.node.guid,
          members_of({{"ends", Json::array({json_of(link.a), json_of(link.b)})},
                      {"width", link.rate.lanes},
                      {"speed", link.rate.mbps() / 1000.0},
                      {"speed_name", link.rate.speed_name()}}));
}

void Events::shape(const News& news) {
  if (!subnet_is_up_) return;
  for (const auto& cable : news.shape.unlinked) link("link.down", cable);
  for (const auto& cable : news.bounced) link("link.down", cable);
  for (const auto& node : news.shape.removed) {
    publish("node.removed", node.guid, members_of({{"node", json_of(node)}}));
  }
  for (const auto& node : news.shape.added) {
    publish("node.added", node.guid, members_of({{"node", json_of(node)}}));
  }
  for (const auto& cable : news.bounced) link("link.up", cable);
  for (const auto& cable : news.shape.linked) link("link.up", cable);
  for (const auto& [node, old_name] : news.shape.renamed) {
    publish("node.renamed", node.guid, members_of({{"node", json_of(node)}, {"old_name", old_name}}));
  }
}

void Events::lft_top(const fabric::Node& node, Lid top) {
  if (!subnet_is_up_) return;
  publish("lft.top", node.guid, fmt::format(R"({},"lft_top":{})", switch_members(node), raw(top)));
}

void Events::lft_block(const fabric::Node& node, std::size_t index, const fabric::LftBlock& ports) {
  if (!subnet_is_up_) return;
  // A repair waits for thousands of these, so they are not built as JSON trees.
  publish("lft.block", node.guid,
          fmt::format(R"({},"block":{},"ports":[{}])", switch_members(node), index, fmt::join(ports, ",")));
}

}  // namespace weft::sm
