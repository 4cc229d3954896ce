#pragma once

#include <cstdint>
#include <string>

#include "lib/runtime/log.h"
#include "lib/runtime/time.h"

namespace weft {

/// Every key of the YAML file, with its default. docs/configuration.md describes them.
struct Config {
  std::string fabric = "default";
  std::string state_dir = "/var/lib/weft";

  struct Log {
    log::Level level = log::Level::kInfo;
  } log;

  /// Empty or 0 means any.
  struct Port {
    std::string device;
    unsigned number = 0;
    std::uint64_t guid = 0;
  } port;

  struct Bus {
    std::string url = "nats://127.0.0.1:4222";
  } bus;

  struct Gateway {
    std::string listen = "127.0.0.1:8080";
  } gateway;

  struct Mad {
    unsigned max_outstanding_smps = 32;
    unsigned max_outstanding_per_node = 4;
    Duration timeout = std::chrono::milliseconds(200);
    unsigned retries = 3;
  } mad;

  struct Discovery {
    Duration sweep_interval = std::chrono::seconds(10);
    /// Every so many sweeps walk the whole fabric; 0 means never.
    unsigned sweeps_per_walk = 60;
  } discovery;

  struct Sm {
    unsigned priority = 0;
    unsigned subnet_timeout = 18;
    std::uint64_t subnet_prefix = 0xfe80'0000'0000'0000;
    /// How long a flapping cable is first kept out of the routes; 0 turns damping off.
    Duration flap_hold = std::chrono::seconds(10);
  } sm;

  struct Routing {
    bool weigh_speeds = true;
    bool auto_rebalance = true;
    /// 0 means one for each core.
    unsigned threads = 0;
  } routing;

  struct Perf {
    Duration interval = std::chrono::seconds(10);
    unsigned max_outstanding = 64;
  } perf;
};

}  // namespace weft
