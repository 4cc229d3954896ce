#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "lib/mad/engine.h"
#include "perf/attributes.h"

namespace weft::perf {

/// What is known of the agent that keeps the counters of a switch, or of one port of a host.
struct Agent {
  /// That of its port. A redirection changes only `address`.
  Lid lid{};
  mad::Address address;
  std::optional<Capabilities> capabilities;
};

/// Why some of an agent's counters could not be read.
struct Trouble {
  enum class Kind : std::uint8_t { kSilent, kRefused, kBadRedirection };
  Kind kind{};
  /// Of a refusal.
  std::uint16_t status = 0;
};

/// One reading of an agent's ports, a few at a time. It lives for as long as it has requests under way.
class Visit : public std::enable_shared_from_this<Visit> {
 public:
  struct Handlers {
    /// Once for each port; without a reading if it could not be read.
    std::function<void(PortNum, const Reading*)> on_port;
    /// Last of all, with what is now known of the agent.
    std::function<void(const Agent&, std::optional<Trouble>)> on_end;
  };

  /// `ports` is not empty.
  Visit(mad::Engine& engine, Guid node, const Agent& agent, std::vector<PortNum> ports, Handlers handlers);

  /// No handler runs before it returns.
  void start();
  /// No handler runs, and no further request is made, after this.
  void abandon() { abandoned_ = true; }

 private:
  void ask(std::uint16_t attribute, PortNum port, mad::Engine::OnReply on_reply, unsigned redirections = 0);
  void on_class_port_info(const mad::Reply& reply);
  void read_ports();
  void on_counters(PortNum port, const mad::Reply& reply);
  void on_extended(PortNum port, Reading reading, const mad::Reply& reply);
  void note_failure(const mad::Reply& reply);
  void finish(PortNum port, const Reading* reading);

  mad::Engine& engine_;
  Guid node_;
  Agent agent_;
  std::vector<PortNum> ports_;
  Handlers handlers_;
  std::size_t next_ = 0;
  unsigned under_way_ = 0;
  std::optional<Trouble> trouble_;
  /// The remaining ports would fare no better.
  bool hopeless_ = false;
  bool abandoned_ = false;
};

}  // namespace weft::perf
