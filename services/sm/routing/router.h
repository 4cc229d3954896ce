#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lib/fabric/switch_table.h"
#include "sm/routing/spec.h"

namespace weft::routing {

struct Options {
  bool weigh_speeds = true;
  /// Route afresh when the fabric has outgrown the tables of the last full routing.
  bool auto_rebalance = true;
  unsigned threads = 1;
};

enum class Strategy : std::uint8_t { kRepair, kAfresh };

struct BlockRef {
  Guid switch_guid{};
  std::uint16_t block = 0;
};

struct Outcome {
  /// Why the verifier rejected the tables; empty if it proved them. Rejected tables must not be written.
  std::string rejection;
  /// The fabric was routed afresh, so that any block may have changed.
  bool afresh = false;
  /// Some cable changed its direction in the rank order.
  bool reranked = false;
  /// After a repair, the blocks that changed.
  std::vector<BlockRef> changed;
};

/// How far the present tables are from those of a fresh routing.
struct Drift {
  std::uint64_t max_link_load = 0;
  std::uint64_t fresh_max_link_load = 0;
  std::uint64_t blocks_to_write = 0;
};

/// Keeps the intended unicast tables. It does no I/O, and one thread at a time may use it.
class Router {
 public:
  explicit Router(Options options);
  ~Router();

  /// Takes in the changes, routes, and has the result verified. The first update routes afresh, and so
  /// does the one after a rejection.
  Outcome update(const Changes& changes, Strategy strategy);

  /// The highest LID that has a route.
  [[nodiscard]] Lid top() const;
  [[nodiscard]] fabric::LftBlock block(Guid switch_guid, std::size_t index) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft::routing
