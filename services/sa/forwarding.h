#pragma once

#include <unordered_map>
#include <vector>

#include "lib/fabric/tables.h"

namespace weft::sa {

/// The switches' acknowledged tables. Equal blocks are stored once: in a large fat-tree only about one in
/// a hundred is unlike all others.
class Forwarding {
 public:
  Forwarding() = default;
  Forwarding(const Forwarding&) = delete;
  Forwarding& operator=(const Forwarding&) = delete;

  void apply(const fabric::TablesUpdate& update);

  /// fabric::kNoRoute if the switch's entry is not known.
  [[nodiscard]] std::uint8_t port(Guid switch_guid, Lid lid) const;
  [[nodiscard]] std::size_t distinct_blocks() const { return uses_.size(); }

 private:
  struct Hash {
    std::size_t operator()(const fabric::LftBlock& block) const;
  };
  using Uses = std::unordered_map<fabric::LftBlock, std::size_t, Hash>;
  /// Null for a block that is not known.
  using Shared = Uses::value_type*;

  void write(const fabric::TableUpdate& update);
  void forget(Guid switch_guid);
  void release(Shared block);

  Uses uses_;
  std::unordered_map<Guid, std::vector<Shared>> tables_;
};

}  // namespace weft::sa
