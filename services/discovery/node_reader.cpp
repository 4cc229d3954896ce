#include "discovery/node_reader.h"

#include <memory>

namespace weft::discovery {
namespace {

class NodeReader : public std::enable_shared_from_this<NodeReader> {
 public:
  NodeReader(Prober& prober, Target target, bool urgent, std::function<void(const NewNode&)> on_read)
      : prober_(prober), target_(target), urgent_(urgent), on_read_(std::move(on_read)) {}

  void start(const mad::NodeInfo& info) {
    read_.node.info = info;
    const bool is_switch = info.type() == mad::NodeType::kSwitch;
    const PortNum end_port = is_switch ? kManagementPort : info.local_port();
    prober_.get_port(
        target_, end_port, nullptr, urgent_, expect([=, this](const mad::Reply& reply) {
          if (!needed(reply)) return;
          read_.node.ports.push_back({end_port, info.port_guid(), {reply.data()}, reply.sent_at});
          if (is_switch) read_external_ports({.known = true, .info = {reply.data()}});
        }));
    prober_.get(target_, mad::attribute::kNodeDescription, urgent_, expect([this](const mad::Reply& reply) {
                  if (reply.result == mad::Result::kRefused || !needed(reply)) return;
                  read_.node.name = mad::decode_description(reply.data());
                }));
    if (!is_switch) return;
    prober_.get(target_, mad::attribute::kSwitchInfo, urgent_, expect([this](const mad::Reply& reply) {
                  if (!needed(reply)) return;
                  read_.node.switch_info = {reply.data()};
                  read_.node.switch_read_at = reply.sent_at;
                }));
  }

 private:
  void read_external_ports(const fabric::Port& port0) {
    for (unsigned number = 1; number <= read_.node.info.port_count(); ++number) {
      const PortNum port = port_num(number);
      prober_.get_port(target_, port, &port0, urgent_, expect([=, this](const mad::Reply& reply) {
                         // One bad port must not keep the whole switch out.
                         const bool vital = port == read_.node.info.local_port();
                         if (vital || reply.result == mad::Result::kCancelled ? needed(reply) : reply.ok()) {
                           read_.node.ports.push_back({port, kNoGuid, {reply.data()}, reply.sent_at});
                         }
                       }));
    }
  }

  bool needed(const mad::Reply& reply) {
    if (!reply.ok() && read_.result != mad::Result::kCancelled) read_.result = reply.result;
    return reply.ok();
  }

  template <class Take>
  Prober::OnReply expect(Take take) {
    ++outstanding_;
    return [self = shared_from_this(), take](const mad::Reply& reply) {
      take(reply);
      if (--self->outstanding_ == 0) self->on_read_(self->read_);
    };
  }

  Prober& prober_;
  Target target_;
  bool urgent_;
  std::function<void(const NewNode&)> on_read_;
  NewNode read_;
  unsigned outstanding_ = 0;
};

}  // namespace

void read_node(Prober& prober, Target target, const mad::NodeInfo& info, bool urgent,
               std::function<void(const NewNode&)> on_read) {
  std::make_shared<NodeReader>(prober, target, urgent, std::move(on_read))->start(info);
}

}  // namespace weft::discovery
