#include "gateway/rig.h"

#include <sstream>

#include "lib/mad/fields.h"

namespace weft::test {
namespace {

void bring_up(mad::PortInfo& info) {
  constexpr unsigned kLinkUp = 5, kFourLanes = 2, kQdr = 4, kMtu4096 = 5, kFourVls = 3;
  info.set_state(mad::PortState::kActive);
  info.set_physical_state(kLinkUp);
  info.set_neighbor_mtu(kMtu4096);
  info.set_operational_vls(kFourVls);
  mad::set_field(info.bytes, IB_PORT_LINK_WIDTH_ACTIVE_F, kFourLanes);
  mad::set_field(info.bytes, IB_PORT_LINK_SPEED_ACTIVE_F, kQdr);
}

}  // namespace

FakePod::FakePod(Scheduler& scheduler, MemoryBus& server, Guid guid)
    : connection_(server),
      bus(scheduler, connection_, "default", guid),
      subnet_(bus, bus::topic::kSubnet,
              [this] { return bus::encode(bus::Subnet{fabric::snapshot_of(topology), facts, events}); }),
      counters_(bus, bus::topic::kCounters,
                [] { return bus::encode(fabric::CountersUpdate{.complete = true}); }),
      reporting_(scheduler, [this] { report(); }) {
  for (const std::string_view name : gateway::kServiceNames) {
    statuses[std::string(name)] = {
        .service = std::string(name), .host = "head", .condition = {.ready = true}};
  }
  set_role(bus::Role::kMaster);
  subnet_.open();
  counters_.open();
  reporting_.start(Duration::zero());
}

void FakePod::set_role(bus::Role role) {
  facts = {.role = role, .serving = role == bus::Role::kMaster};
  statuses.at("sm").condition.sm = bus::SmStatus{.role = role, .why = "Because.", .serving = facts.serving};
}

void FakePod::report() {
  for (const auto& entry : statuses) bus.publish(bus::topic::kStatus, bus::encode(entry.second));
  reporting_.start(std::chrono::seconds(1));
}

const fabric::Node& FakePod::add(mad::NodeType type, std::uint64_t guid, std::string name, unsigned ports) {
  mad::NodeInfo info;
  mad::set_field(info.bytes, IB_NODE_TYPE_F, raw(type));
  mad::set_field(info.bytes, IB_NODE_NPORTS_F, ports);
  mad::set_field64(info.bytes, IB_NODE_GUID_F, guid);
  info.set_port(port_num(1), Guid{guid});
  const fabric::Node& node = topology.add(info, std::move(name));
  if (!node.is_switch()) return node;
  edit_port(node, 0, bring_up);
  for (unsigned port = 1; port <= ports; ++port) {
    edit_port(node, port, [](mad::PortInfo& each) { each.set_state(mad::PortState::kDown); });
  }
  return node;
}

void FakePod::edit_port(const fabric::Node& node, unsigned port,
                        const std::function<void(mad::PortInfo&)>& change) {
  const fabric::PortRef ref{&node, port_num(port)};
  mad::PortInfo info = ref.port().info;
  if (ref.is_end_port() && !ref.port().known) info.set_lid(to_lid(++last_lid_), 0);
  change(info);
  topology.set_port(ref, ref.is_end_port() ? Guid{raw(node.guid) + port} : kNoGuid, info, {});
}

void FakePod::cable(const fabric::Node& a, unsigned a_port, const fabric::Node& b, unsigned b_port) {
  edit_port(a, a_port, bring_up);
  edit_port(b, b_port, bring_up);
  topology.link({&a, port_num(a_port)}, {&b, port_num(b_port)});
}

void FakePod::publish_subnet() {
  subnet_.publish(bus::encode(bus::Subnet{fabric::take_update(topology, journal_), facts, events}));
}

void FakePod::publish_samples(const fabric::CountersUpdate& update) {
  counters_.publish(bus::encode(update));
}

std::string Reply::problem() const { return std::to_string(status) + " " + json().value("code", ""); }

Reply render(const gateway::Response& response) {
  Reply reply{.status = response.status, .headers = response.headers};
  response.write([&](std::string_view piece) {
    reply.text += piece;
    return true;
  });
  return reply;
}

LoneGateway::LoneGateway(const Config& config)
    : bus_(scheduler, connection_, config.fabric, kNoGuid), service_(config, bus_) {}

gateway::Request LoneGateway::request(std::string method, std::string_view target) {
  const std::string_view path = target.substr(0, target.find('?'));
  gateway::Request request{std::move(method), gateway::split_path(path)};
  std::istringstream query(std::string(target.substr(std::min(path.size() + 1, target.size()))));
  for (std::string pair; std::getline(query, pair, '&');) {
    request.query.emplace(pair.substr(0, pair.find('=')), pair.substr(pair.find('=') + 1));
  }
  return request;
}

gateway::Response LoneGateway::ask(const gateway::Request& request) {
  std::optional<gateway::Response> response;
  service_.handle(request, [&](gateway::Response given) { response = std::move(given); });
  REQUIRE((response || scheduler.run_until([&] { return response.has_value(); })));
  return *response;
}

Json LoneGateway::api(const std::string& target) {
  const Reply reply = get("/api/v1" + target);
  REQUIRE_MESSAGE(reply.status == 200, reply.text);
  return reply.json();
}

std::vector<std::string> LoneGateway::reason_codes() {
  const Json status = api("/status");
  std::vector<std::string> codes;
  for (const Json& reason : status["reasons"]) codes.push_back(reason["code"]);
  return codes;
}

Rig::Rig(const Config& config) : LoneGateway(config) {
  pod.cable(alpha, 1, leaf, 1);
  pod.cable(beta, 1, leaf, 2);
  pod.cable(leaf, 3, spine, 1);
  pod.cable(leaf, 4, spine, 2);
  pod.cable(router, 1, spine, 3);
  pod.topology.set_home(alpha.place(port_num(1)));
  sync();
}

void Rig::sync() {
  pod.publish_subnet();
  settle();
}

}  // namespace weft::test
