#include "sm/port_writer.h"

#include "lib/fabric/names.h"
#include "sm/port_settings.h"

namespace weft::sm {

using fabric::Place;
using fabric::PortRef;
using mad::PortState;

namespace {

bus::Reason explain(const fabric::Topology& topology, Place place, const Setbacks::Setback& setback) {
  return {"port_write_failed",
          fmt::format("{} can't be set up: {}. It is being retried. Check the cable, the firmware, and that "
                      "the port has no M_Key.",
                      describe(topology, place), setback.what),
          {place}};
}

std::string_view deed(PortState state) {
  if (state == PortState::kArmed) return "arming it";
  if (state == PortState::kActive) return "activating it";
  return state == PortState::kDown ? "taking it down" : "writing its PortInfo";
}

bool same_lanes(const mad::PortInfo& a, const mad::PortInfo& b) {
  return a.neighbor_mtu() == b.neighbor_mtu() && a.operational_vls() == b.operational_vls();
}

}  // namespace

PortWriter::PortWriter(const Facilities& sm, const Addresses& addresses, Hooks hooks)
    : sm_(sm),
      addresses_(addresses),
      hooks_(std::move(hooks)),
      setbacks_(sm.scheduler, hooks_.revisit, [this](Place place) {
        if (setbacks_.lasting(place)) {
          log::warning("{}", explain(sm_.topology, place, setbacks_.all().at(place)).message);
        }
        hooks_.changed(place);
      }) {}

bool PortWriter::managed(PortRef port) const {
  const bool has_link = port.number == kManagementPort || (port.far_end() && port.port().info.link_up());
  return port.port().known && has_link && (!port.is_end_port() || addresses_.lid_of(port) != kNoLid);
}

mad::PortInfo PortWriter::wanted(PortRef port) const {
  if (!port.is_end_port()) return wanted_settings(port, kNoLid, kNoLid, sm_.config.sm);
  return wanted_settings(port, addresses_.lid_of(port), addresses_.sm_lid(), sm_.config.sm);
}

bool PortWriter::holds_address(PortRef end_port) const {
  const mad::PortInfo& info = end_port.port().info;
  return info.lid() == addresses_.lid_of(end_port) && info.sm_lid() == addresses_.sm_lid();
}

bool PortWriter::lacks_settings(PortRef port) const {
  if (port.is_end_port() && !holds_address(port)) return true;
  return !marks_.has(port.place(), Mark::kForgetful) && wanted(port) != port.port().info.as_request();
}

bool PortWriter::configured(PortRef port) const {
  return !lacks_settings(port) && (!port.is_end_port() || marks_.has(port.place(), Mark::kKeyed));
}

bool PortWriter::may_be_active(PortRef port) const {
  if (port.port().info.state() == PortState::kActive) return true;
  const auto unsure = unsure_since_.find(port.place());
  return unsure != unsure_since_.end() && port.port().read_at < unsure->second;
}

void PortWriter::forget(Place place) {
  marks_.remove(place, Mark::kKeyed);
  marks_.remove(place, Mark::kForgetful);
  unsure_since_.erase(place);
  misconfigured_.erase(place);
}

void PortWriter::write_key(PortRef port, const Token& token) {
  const Place place = port.place();
  const bool end_port = port.is_end_port();
  if (end_port && port.port().info.lid() != addresses_.lid_of(port)) marks_.remove(place, Mark::kKeyed);
  if (!(end_port || port.port().info.enforces_partitions())) return;
  if (marks_.has(place, Mark::kKeyed) || setbacks_.paused(place)) return;

  const Smp get{.attribute = mad::attribute::kPKeyTable, .modifier = end_port ? 0U : raw(place.port) << 16U};
  const auto conclude = [this, place, token](const mad::Reply& reply) {
    if (reply.ok() || reply.status == mad::status::kUnsupportedAttribute) {
      marks_.add(place, Mark::kKeyed);
    } else {
      fail(place, "giving it the default P_Key", reply);
    }
  };
  sm_.messenger.send(port, get, [=, this, slots = port.node->info.partition_cap()](const mad::Reply& reply) {
    const auto block = reply.ok() ? with_default_key(reply.data(), slots) : std::nullopt;
    if (!block) {
      conclude(reply);
      return;
    }
    sm_.messenger.send(sm_.topology.find(place), {mad::Method::kSet, get.attribute, get.modifier, *block},
                       conclude);
  });
}

void PortWriter::write(PortRef port, PortState state, const Token& token) {
  const Place place = port.place();
  if (setbacks_.paused(place)) return;
  if (!marks_.add(place, Mark::kWriting)) {
    marks_.add(place, Mark::kWantedAgain);
    return;
  }
  const mad::PortInfo& held = port.port().info;
  mad::PortInfo request = state == PortState::kDown ? held.as_request() : wanted(port);
  // A CA takes a new MTU or new VLs into use when its link starts again.
  const bool restart = state == PortState::kNoChange && !port.node->is_switch() &&
                       !same_lanes(held, request) && marks_.add(place, Mark::kRestarted);
  request.set_state(restart ? PortState::kDown : state);
  // A host doesn't notice by itself that its joins and subscriptions went to another manager.
  request.set_client_reregister(state == PortState::kNoChange && !port.node->is_switch() &&
                                held.has(mad::capability::kClientReregister) && !holds_address(port));
  const Smp set{.method = mad::Method::kSet,
                .attribute = mad::attribute::kPortInfo,
                .modifier = port_info_modifier(port),
                .data = request.bytes,
                .once = restart};
  const bool sent =
      sm_.messenger.send(port, set, [this, place, state, request, restart, token](const mad::Reply& reply) {
        on_written(place, state, request, reply);
        if (restart) sm_.probes.read(place);
        if (restart && !reply.ok()) marks_.remove(place, Mark::kRestarted);
      });
  if (!sent) marks_.remove(place, Mark::kWriting);
}

void PortWriter::on_written(Place place, PortState state, const mad::PortInfo& request,
                            const mad::Reply& reply) {
  marks_.remove(place, Mark::kWriting);
  if (marks_.remove(place, Mark::kWantedAgain)) hooks_.revisit(place);
  const PortRef port = sm_.topology.find(place);
  if (!port) return;
  if (!reply.ok()) {
    if (state == PortState::kActive && (reply.result != mad::Result::kRefused || reply.repeated)) {
      unsure_since_[place] = sm_.scheduler.now();
      hooks_.changed(place);
    }
    // Often it is the repeat of a change of state that took effect, or the port went Active by itself.
    fail(place, deed(state), reply);
    return;
  }
  const mad::PortInfo before = port.port().info;
  const bool certain = sm_.view.acknowledge(port, {reply.data()}, reply.sent_at, sm_.scheduler.now());
  const mad::PortInfo& now = port.port().info;
  if (!certain || now.state() < before.state()) sm_.probes.read(place);
  const bool was_active = before.state() == PortState::kActive;
  if (was_active != (now.state() == PortState::kActive) || place.port == kManagementPort) {
    hooks_.changed(place);
  }
  const bool took_state = state == PortState::kDown ? now.state() < PortState::kArmed : now.state() >= state;
  if (!took_state || (port.is_end_port() && managed(port) && !holds_address(port))) {
    fail(place, deed(state), reply);
  } else if (state == PortState::kNoChange && managed(port) && wanted(port) != now.as_request()) {
    if (!same_lanes(wanted(port), request)) {
      // The port is not to blame: its far end has changed meanwhile.
      hooks_.revisit(place);
      return;
    }
    marks_.add(place, Mark::kForgetful);
    const bool lanes_differ = port.far_end() && !same_lanes(wanted(port), now);
    if (lanes_differ || wanted(port).subnet_prefix() != now.subnet_prefix()) misconfigured_.insert(place);
  } else if (state == PortState::kActive) {
    marks_.remove(place, Mark::kRestarted);
    note_settled(place);
  }
}

void PortWriter::fail(Place place, std::string_view what, const mad::Reply& reply) {
  if (!sm_.topology.find(place)) return;
  sm_.probes.read(place);
  setbacks_.fail(place, fmt::format("{} {}", what, describe_failure(reply)));
}

void PortWriter::add_reasons(Reasons& reasons) const {
  for (const Place place : misconfigured_) {
    reasons.push_back(
        {"setting_not_kept",
         fmt::format("{} acknowledges its subnet prefix, MTU and VLs, but does not keep them all. "
                     "Check its firmware.",
                     describe(sm_.topology, place)),
         {place}});
  }
  for (const auto& [place, setback] : setbacks_.all()) {
    if (setback.lasting()) reasons.push_back(explain(sm_.topology, place, setback));
  }
}

}  // namespace weft::sm
