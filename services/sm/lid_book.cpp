#include "sm/lid_book.h"

#include <utility>

#include <algorithm>
#include <cassert>

namespace weft::sm {

LidBook::LidBook(const std::vector<LidRecord>& stored, WallTime now) {
  for (const LidRecord& entry : stored) {
    const bool valid = is_unicast(entry.lid) && entry.port_guid != kNoGuid;
    if (!valid || owner_of(entry.lid) != kNoGuid || by_port_.contains(entry.port_guid)) continue;
    grant(entry.port_guid, entry.lid);
    note_absent(entry.port_guid, entry.absent_since != WallTime{} ? entry.absent_since : now);
  }
}

const LidRecord& LidBook::record(Lid lid) const {
  static constexpr LidRecord kNone{};
  return raw(lid) < by_lid_.size() ? by_lid_[raw(lid)] : kNone;
}

Lid LidBook::lid_of(Guid port_guid) const {
  const auto found = by_port_.find(port_guid);
  return found != by_port_.end() ? found->second : kNoLid;
}

bool LidBook::in_use(Lid lid) const {
  return owner_of(lid) != kNoGuid && !absent_.contains({record(lid).absent_since, lid});
}

Lid LidBook::spare(Lid limit) {
  while (owner_of(to_lid(first_free_)) != kNoGuid) ++first_free_;
  if (first_free_ <= raw(limit)) return to_lid(first_free_);
  const auto oldest = std::ranges::find_if(absent_, [&](const auto& entry) { return entry.second <= limit; });
  return oldest != absent_.end() ? oldest->second : kNoLid;
}

std::vector<LidRecord> LidBook::records() const {
  std::vector<LidRecord> owned = by_lid_;
  std::erase_if(owned, [](const LidRecord& entry) { return entry.port_guid == kNoGuid; });
  return owned;
}

void LidBook::revoke(Lid lid) {
  if (owner_of(lid) == kNoGuid) return;
  const LidRecord old = std::exchange(by_lid_[raw(lid)], {});
  absent_.erase({old.absent_since, lid});
  by_port_.erase(old.port_guid);
  first_free_ = std::min<unsigned>(first_free_, raw(lid));
}

void LidBook::grant(Guid port_guid, Lid lid) {
  assert(is_unicast(lid) && (owner_of(lid) == port_guid || !in_use(lid)));
  if (owner_of(lid) != port_guid) {
    revoke(lid);
    revoke(lid_of(port_guid));
    ++revision_;
  }
  absent_.erase({record(lid).absent_since, lid});
  if (raw(lid) >= by_lid_.size()) by_lid_.resize(raw(lid) + 1);
  by_lid_[raw(lid)] = {port_guid, lid};
  by_port_[port_guid] = lid;
}

void LidBook::note_absent(Guid port_guid, WallTime now) {
  const Lid lid = lid_of(port_guid);
  if (!in_use(lid)) return;
  by_lid_[raw(lid)].absent_since = now;
  absent_.emplace(now, lid);
}

}  // namespace weft::sm
