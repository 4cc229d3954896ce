#include "sa/service.h"

#include <utility>

#include "lib/runtime/log.h"
#include "sa/answer.h"

namespace weft::sa {
namespace {

/// The key that OpenSM and the diagnostic tools use unless told otherwise. Hosts send 0.
constexpr std::uint64_t kSmKey = 1;
constexpr unsigned kRmppRetries = 3;

}  // namespace

Service::Service(const Context& context)
    : context_(context),
      subnet_(context.bus, bus::topic::kSubnet,
              [this](const std::string& payload) { return on_subnet(payload); }),
      tables_(context.bus, bus::topic::kTables,
              [this](const std::string& payload) { return on_tables(payload); }),
      status_(context, "sa", [this](bus::ServiceStatus& status) { describe(status); }) {
  context.engine.serve([this](const mad::Header& header, const mad::Incoming& incoming) {
    return on_request(header, incoming);
  });
}

bool Service::on_subnet(const std::string& payload) {
  const auto update = bus::decode<bus::Subnet>(payload);
  if (!update || !snapshot_.apply(*update)) return false;
  note_change();
  return true;
}

bool Service::on_tables(const std::string& payload) {
  const auto update = bus::decode<fabric::TablesUpdate>(payload);
  if (!update) return false;
  snapshot_.tables.apply(*update);
  note_change();
  return true;
}

bool Service::on_request(const mad::Header& header, const mad::Incoming& incoming) {
  // Linux takes any error, even BUSY, as final, but asks again after silence.
  if (!answering()) {
    ++counts_.ignored;
    return true;
  }
  const Query query = Query::decode(header, incoming.bytes);
  if (query.sm_key != 0 && query.sm_key != kSmKey) {
    ++counts_.wrong_key;
    return true;
  }
  const std::optional<Status> status = answer(snapshot_, query, response_);
  if (status) {
    ++counts_.answered;
    if (status == Status::kNoResources) ++counts_.too_large;
    context_.engine.respond(incoming.from, response_.finish(query, *status),
                            query.wants_table() ? kRmppRetries : 0);
  }
  response_.clear();
  return status.has_value();
}

bool Service::answering() const { return snapshot_.facts.serving && subnet_.in_step() && tables_.in_step(); }

bool Service::ready() const {
  return snapshot_.facts.role == bus::Role::kMaster ? answering() : subnet_.in_step();
}

void Service::note_change() {
  if (ready() != reported_ready_ || answering() != reported_answering_) status_.changed();
}

void Service::describe(bus::ServiceStatus& status) {
  if (std::exchange(reported_answering_, answering()) != answering()) {
    log::info("{}", answering() ? "answering queries" : "not answering queries");
  }
  status.condition.ready = reported_ready_ = ready();
  if (!ready()) status.condition.activity = "waiting for sm";
  status.counts.insert({{"queries_answered", counts_.answered},
                        {"queries_ignored", counts_.ignored},
                        {"queries_with_wrong_key", counts_.wrong_key},
                        {"queries_too_large", counts_.too_large}});
}

}  // namespace weft::sa
