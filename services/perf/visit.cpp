#include "perf/visit.h"

namespace weft::perf {
namespace {

constexpr unsigned kMaxRedirections = 3;

bool redirects(const mad::Reply& reply) { return (reply.status & mad::status::kRedirect) != 0; }

bool lacks_attribute(const mad::Reply& reply) {
  return reply.status == mad::status::kUnsupportedAttribute ||
         reply.status == mad::status::kUnsupportedMethod;
}

}  // namespace

Visit::Visit(mad::Engine& engine, Guid node, const Agent& agent, std::vector<PortNum> ports,
             Handlers handlers)
    : engine_(engine), node_(node), agent_(agent), ports_(std::move(ports)), handlers_(std::move(handlers)) {}

void Visit::start() {
  if (agent_.capabilities) {
    read_ports();
    return;
  }
  ask(mad::attribute::kClassPortInfo, {}, [this](const mad::Reply& reply) { on_class_port_info(reply); });
}

void Visit::ask(std::uint16_t attribute, PortNum port, mad::Engine::OnReply on_reply, unsigned redirections) {
  const mad::Request request{.mgmt_class = mad::Class::kPerformance,
                             .attribute = attribute,
                             .data = select_port(port),
                             .route = agent_.address,
                             .node = node_};
  engine_.submit(request, [self = shared_from_this(), attribute, port, on_reply = std::move(on_reply),
                           redirections](const mad::Reply& reply) {
    if (self->abandoned_) return;
    const bool follow = redirects(reply) && redirections < kMaxRedirections;
    if (const auto address = follow ? redirection(reply.mad, self->agent_.address) : std::nullopt) {
      self->agent_.address = *address;
      self->ask(attribute, port, on_reply, redirections + 1);
    } else {
      on_reply(reply);
    }
  });
}

void Visit::on_class_port_info(const mad::Reply& reply) {
  if (reply.ok()) {
    agent_.capabilities = Capabilities::decode(reply.mad);
  } else if (lacks_attribute(reply)) {
    agent_.capabilities = Capabilities{};
  } else {
    note_failure(reply);
    hopeless_ = true;
  }
  read_ports();
}

void Visit::read_ports() {
  while (next_ < ports_.size() && !hopeless_ && under_way_ < engine_.limits().max_per_node) {
    const PortNum port = ports_[next_++];
    ++under_way_;
    ask(attribute::kPortCounters, port, [this, port](const mad::Reply& reply) { on_counters(port, reply); });
  }
  if (under_way_ > 0) return;
  while (next_ < ports_.size()) handlers_.on_port(ports_[next_++], nullptr);
  handlers_.on_end(agent_, trouble_);
}

void Visit::on_counters(PortNum port, const mad::Reply& reply) {
  if (!reply.ok()) {
    note_failure(reply);
    finish(port, nullptr);
    return;
  }
  Reading reading;
  reading.add_counters(reply.mad, *agent_.capabilities);
  if (!agent_.capabilities->extended) {
    finish(port, &reading);
    return;
  }
  ask(attribute::kPortCountersExtended, port,
      [this, port, reading](const mad::Reply& extended) { on_extended(port, reading, extended); });
}

void Visit::on_extended(PortNum port, Reading reading, const mad::Reply& reply) {
  if (reply.ok()) {
    reading.add_extended(reply.mad, *agent_.capabilities);
  } else if (lacks_attribute(reply)) {
    agent_.capabilities->extended = false;
  } else {
    note_failure(reply);
    finish(port, nullptr);
    return;
  }
  finish(port, &reading);
}

void Visit::note_failure(const mad::Reply& reply) {
  if (hopeless_) return;
  if (reply.result != mad::Result::kRefused) {
    trouble_ = {Trouble::Kind::kSilent};
  } else {
    trouble_ = {redirects(reply) ? Trouble::Kind::kBadRedirection : Trouble::Kind::kRefused, reply.status};
  }
  hopeless_ = trouble_->kind != Trouble::Kind::kRefused;
}

void Visit::finish(PortNum port, const Reading* reading) {
  --under_way_;
  handlers_.on_port(port, reading);
  read_ports();
}

}  // namespace weft::perf
