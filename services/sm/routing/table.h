#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "lib/fabric/switch_table.h"

namespace weft::routing {

/// A switch's row in the table. It holds until the next full routing, which numbers by GUID.
using SwitchId = std::uint32_t;
using Port = std::uint8_t;

inline constexpr SwitchId kNoSwitch = std::numeric_limits<SwitchId>::max();
using fabric::kNoRoute;

/// All switches' forwarding tables, as one column of out ports for each LID.
/// A copy shares the columns, and may go to another thread if it was made with no edit open.
class Table {
 public:
  /// One block of every switch, for reading many of them. It holds until the next edit.
  class Slab {
   public:
    [[nodiscard]] fabric::LftBlock block(SwitchId row) const;
    [[nodiscard]] Port port(SwitchId row, std::size_t entry) const { return columns_[entry][row]; }

   private:
    friend class Table;
    std::array<const Port*, fabric::kLidsPerBlock> columns_{};
  };

  struct Block {
    SwitchId row = 0;
    std::uint16_t index = 0;
  };

  void add_row(Guid guid);
  [[nodiscard]] std::span<const Guid> rows() const { return rows_; }

  /// The highest LID that has had a column.
  [[nodiscard]] Lid top() const { return to_lid(columns_.empty() ? 0 : columns_.size() - 1); }
  void raise_top(Lid lid);
  [[nodiscard]] std::size_t block_count() const { return columns_.empty() ? 0 : fabric::block_of(top()) + 1; }

  [[nodiscard]] bool has(Lid lid) const { return raw(lid) < columns_.size() && columns_[raw(lid)]; }
  /// All kNoRoute for a LID that has no column. An edit of the LID may move it.
  [[nodiscard]] const Port* column(Lid lid) const {
    return has(lid) ? columns_[raw(lid)].get() : blank_.data();
  }
  [[nodiscard]] Slab slab(std::size_t index) const;

  /// For writing a whole column, which stays in its place until the next commit.
  Port* edit(Lid lid);
  void set(Lid lid, SwitchId row, Port port);
  void erase(Lid lid);

  /// Since the last commit: the LIDs that were edited or erased, the rows in which one of them differs, and
  /// the blocks that differ.
  [[nodiscard]] std::vector<Lid> edited() const;
  [[nodiscard]] std::vector<SwitchId> changed_rows(Lid lid) const;
  [[nodiscard]] std::vector<Block> changed_blocks() const;
  void commit() { before_.clear(); }

 private:
  /// As long as `blank_`. A vector would cost every scan of a row a second cache miss for each LID.
  using Entries = std::shared_ptr<Port[]>;

  /// What a column held at the last commit: all of it, or else the entries that were set, oldest first.
  struct Before {
    bool whole = false;
    Entries column;
    std::vector<std::pair<SwitchId, Port>> entries;
  };

  void keep_whole(Lid lid);
  Port* unshared(Lid lid);
  void make_room(std::size_t height);
  [[nodiscard]] Entries copy_of(const Port* ports, std::size_t count) const;

  std::vector<Guid> rows_;
  std::vector<Port> blank_;
  std::vector<Entries> columns_;
  std::map<Lid, Before> before_;
};

}  // namespace weft::routing
