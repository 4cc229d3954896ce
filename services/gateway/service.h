#pragma once

#include "gateway/pods.h"
#include "gateway/router.h"
#include "gateway/views.h"
#include "lib/bus/requester.h"
#include "lib/config/config.h"

namespace weft::gateway {

/// How long a request waits for sm.
inline constexpr Duration kSmTimeout = std::chrono::seconds(5);

/// The REST API, fed from the bus. All of it runs on the scheduler's thread, so it needs no lock; a request
/// costs that thread one copy of what it asks for.
class Service {
 public:
  /// `bus` belongs to no pod.
  Service(const Config& config, bus::PodBus& bus);

  /// Calls `respond` once: at once, or when sm has answered or failed to.
  void handle(const Request& request, const Respond& respond);

 private:
  std::vector<Route> make_routes();
  bool hear_status(Guid pod, const bus::Message& message);
  void review_pods();

  /// These throw a Problem if the request can't go on.
  [[nodiscard]] const Mirror& fabric() const;
  [[nodiscard]] Guid master_pod(int status_otherwise) const;
  void check_may_write(const Request& request) const;

  Response topology(const Call& call);
  [[nodiscard]] Response port(const Call& call) const;
  [[nodiscard]] Response port_counters(const Call& call) const;
  void table(const Call& call);
  void rebalance(const Call& call);

  bus::PodBus& bus_;
  bool on_loopback_;
  bool polls_counters_;
  Pods pods_;
  Mirror mirror_;
  bus::Requester requester_;
  /// Clients that download the same topology at once share one copy.
  std::weak_ptr<const FabricView> shared_view_;
  std::uint64_t shared_generation_ = 0;
  std::vector<Route> routes_;
};

}  // namespace weft::gateway
