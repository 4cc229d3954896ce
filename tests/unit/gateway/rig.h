#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "gateway/service.h"
#include "support/memory_bus.h"

namespace weft::test {

using Json = nlohmann::json;

/// Plays a pod's four services on the bus: a master that serves, until a test says otherwise.
class FakePod {
 public:
  FakePod(Scheduler& scheduler, MemoryBus& server, Guid guid);

  /// End ports get the GUID of the node plus the port's number, and LIDs in the order of their making.
  const fabric::Node& add(mad::NodeType type, std::uint64_t guid, std::string name, unsigned ports);
  /// An Active cable of 4x QDR.
  void cable(const fabric::Node& a, unsigned a_port, const fabric::Node& b, unsigned b_port);
  void edit_port(const fabric::Node& node, unsigned port, const std::function<void(mad::PortInfo&)>& change);
  /// Sends what was done to `topology` as a delta.
  void publish_subnet();
  void publish_samples(const fabric::CountersUpdate& update);
  void set_role(bus::Role role);
  bus::SmStatus& sm() { return *statuses.at("sm").condition.sm; }

 private:
  void report();

  fabric::Journal journal_;
  MemoryBus::Connection connection_;
  unsigned last_lid_ = 0;

 public:
  bus::PodBus bus;
  fabric::Topology topology{&journal_};
  bus::SubnetFacts facts;
  bus::EventCursor events;
  /// Each is sent once a second.
  std::map<std::string, bus::ServiceStatus> statuses;

 private:
  bus::StreamPublisher subnet_;
  bus::StreamPublisher counters_;
  Timer reporting_;
};

struct Reply {
  int status = 0;
  std::string text;
  std::map<std::string, std::string> headers;

  [[nodiscard]] Json json() const { return Json::parse(text); }
  /// The status and the problem's code, as in "404 unknown_node".
  [[nodiscard]] std::string problem() const;
};

Reply render(const gateway::Response& response);

/// A gateway with nothing else on its bus.
class LoneGateway {
 public:
  explicit LoneGateway(const Config& config = {});

  /// `target` is a path and a query, with no percent-encoding.
  static gateway::Request request(std::string method, std::string_view target);
  gateway::Response ask(const gateway::Request& request);
  Reply get(std::string_view target) { return render(ask(request("GET", target))); }
  /// The body of a GET under /api/v1, which must succeed.
  Json api(const std::string& target);
  std::vector<std::string> reason_codes();
  /// Long enough for reports, heartbeats and a resync.
  void settle() { scheduler.run_for(std::chrono::seconds(2)); }

  VirtualScheduler scheduler;
  MemoryBus server{scheduler};

 private:
  MemoryBus::Connection connection_{server};
  bus::PodBus bus_;
  gateway::Service service_;
};

/// A gateway that follows a master, whose fabric is:
///
///     alpha[1] - [1]leaf[3,4] = [1,2]spine[3] - [1]router
///      beta[1] - [2]leaf
class Rig : public LoneGateway {
 public:
  explicit Rig(const Config& config = {});
  /// Publishes the pod's changes, and lets them arrive.
  void sync();

  FakePod pod{scheduler, server, Guid{0x101}};
  const fabric::Node& leaf = pod.add(mad::NodeType::kSwitch, 0x500, "MF0;leaf:MQM8700/U1", 8);
  const fabric::Node& spine = pod.add(mad::NodeType::kSwitch, 0x400, "spine", 8);
  const fabric::Node& alpha = pod.add(mad::NodeType::kCa, 0x100, "alpha.example.org mlx5_0", 2);
  const fabric::Node& beta = pod.add(mad::NodeType::kCa, 0x200, "beta mlx5_0", 1);
  const fabric::Node& router = pod.add(mad::NodeType::kRouter, 0x300, "router", 1);
};

}  // namespace weft::test
