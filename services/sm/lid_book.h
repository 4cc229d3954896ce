#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "lib/mad/ids.h"
#include "lib/runtime/time.h"

namespace weft::sm {

struct LidRecord {
  Guid port_guid{};
  Lid lid{};
  /// The epoch itself for a port that is present.
  WallTime absent_since;

  bool operator==(const LidRecord&) const = default;
};

/// Which port has which LID. A port keeps its LID while it is away, until another needs it.
class LidBook {
 public:
  /// Every port starts as absent. Records that are invalid, or clash with earlier ones, are left out.
  LidBook(const std::vector<LidRecord>& stored, WallTime now);

  /// kNoLid and kNoGuid if there is none.
  [[nodiscard]] Lid lid_of(Guid port_guid) const;
  [[nodiscard]] Guid owner_of(Lid lid) const { return record(lid).port_guid; }
  /// Its owner is present.
  [[nodiscard]] bool in_use(Lid lid) const;
  /// The lowest LID that nobody owns or else that of the longest absent port, up to `limit`; or kNoLid.
  [[nodiscard]] Lid spare(Lid limit);
  [[nodiscard]] std::vector<LidRecord> records() const;
  /// Rises whenever a LID changes its owner.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }

  /// The port is present, and has this LID, which is not in use by another.
  void grant(Guid port_guid, Lid lid);
  void note_absent(Guid port_guid, WallTime now);

 private:
  [[nodiscard]] const LidRecord& record(Lid lid) const;
  void revoke(Lid lid);

  std::vector<LidRecord> by_lid_;
  std::unordered_map<Guid, Lid> by_port_;
  std::set<std::pair<WallTime, Lid>> absent_;
  /// No LID below this one is free.
  unsigned first_free_ = 1;
  std::uint64_t revision_ = 0;
};

}  // namespace weft::sm
