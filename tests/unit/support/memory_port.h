#pragma once

#include <unordered_map>

#include "support/network.h"

namespace weft::test {

/// The kernel's part of a process's handle on a port: agents, transactions and time-outs. See Network::open.
class MemoryPort final : public mad::Port {
 public:
  MemoryPort(Network& network, DevicePort& port, std::optional<mad::Role> role);
  ~MemoryPort() override;
  MemoryPort(const MemoryPort&) = delete;
  MemoryPort& operator=(const MemoryPort&) = delete;

  [[nodiscard]] Guid guid() const override { return port_.guid; }
  [[nodiscard]] std::optional<std::uint16_t> default_pkey_index() const override;
  bool send(const mad::Address& to, mad::Bytes bytes, mad::SendOptions options) override;
  void set_receiver(Receiver receiver) override { receiver_ = std::move(receiver); }

  [[nodiscard]] bool is_on(const DevicePort& port) const { return &port == &port_; }
  [[nodiscard]] std::optional<mad::Role> role() const { return role_; }
  /// Takes a request that it has claimed, or a response that it waits for.
  bool offer(const mad::Address& from, mad::Bytes bytes);
  void deliver(const mad::Incoming& incoming) const;

 private:
  struct Waiting {
    mad::Address to;
    std::vector<std::uint8_t> bytes;
    mad::SendOptions options;
  };

  [[nodiscard]] bool uses(mad::Class mgmt_class) const;
  [[nodiscard]] bool claims(const mad::Header& header) const;
  [[nodiscard]] const char* objection(const mad::Address& to, mad::Bytes bytes) const;
  void time_out(std::uint64_t tid);

  Network& network_;
  DevicePort& port_;
  std::optional<mad::Role> role_;
  std::uint64_t agent_;
  Receiver receiver_;
  std::unordered_map<std::uint64_t, Waiting> waiting_;
  Agenda agenda_;
};

}  // namespace weft::test
