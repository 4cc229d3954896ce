#pragma once

#include <memory>
#include <vector>

#include "lib/fabric/topology.h"
#include "lib/runtime/scheduler.h"

namespace weft::sm {

/// Takes batches of ports through steps. Every port of a batch finishes one step before any begins the
/// next; ports that are added meanwhile form the next batch.
class Procession {
 public:
  /// A port's step lasts until the last copy of this is gone: each of its SMPs' handlers holds one.
  using Token = std::shared_ptr<void>;

  struct Step {
    std::function<void(fabric::PortRef, const Token&)> act;
    /// If set, the step waits until this is true.
    std::function<bool()> may_begin;
  };
  using OnDone = std::function<void(const std::vector<fabric::Place>&)>;

  /// `wake` asks for a call of advance().
  Procession(const fabric::Topology& topology, std::vector<Step> steps, OnDone on_done, Task wake);

  void add(fabric::Place place) { waiting_.push_back(place); }
  void advance();

  [[nodiscard]] bool idle() const { return waiting_.empty() && batch_.empty(); }
  /// That step has SMPs under way.
  [[nodiscard]] bool busy_with(std::size_t step) const { return step_ == step && gauge_->under_way > 0; }

 private:
  struct Gauge {
    std::size_t under_way = 0;
    bool feeding = false;
    Task wake;
  };

  Token make_token();

  const fabric::Topology& topology_;
  std::vector<Step> steps_;
  OnDone on_done_;
  std::shared_ptr<Gauge> gauge_;
  std::vector<fabric::Place> waiting_;
  std::vector<fabric::Place> batch_;
  std::size_t step_ = 0;
  std::size_t next_ = 0;
};

}  // namespace weft::sm
