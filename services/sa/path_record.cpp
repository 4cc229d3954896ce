#include "lib/mad/port.h"
#include "sa/records.h"
#include "sa/route.h"

namespace weft::sa {
namespace {

enum Index : std::uint8_t {
  kServiceIdHigh = 0,
  kServiceIdLow = 1,
  kDgid = 2,
  kSgid = 3,
  kDlid = 4,
  kSlid = 5,
  kFlowLabel = 8,
  kHopLimit = 9,
  kTrafficClass = 10,
  kReversible = 11,
  kPKey = 13,
  kQosClass = 14,
  kSl = 15,
  kMtu = 17,
  kRate = 19,
  kLifetime = 21,
};

constexpr auto kLayout = lay_out({
    {8, Match::kAny},                         // ServiceID, its first byte
    {56, Match::kAny},                        // ServiceID, the rest
    {128, Match::kLookedUp},                  // DGID
    {128, Match::kLookedUp},                  // SGID
    {16, Match::kLookedUp},                   // DLID
    {16, Match::kLookedUp},                   // SLID
    {1},                                      // RawTraffic
    {3, Match::kAny},                         // Reserved
    {20, Match::kAny},                        // FlowLabel
    {8, Match::kAny},                         // HopLimit
    {8, Match::kAny},                         // TClass
    {1, Match::kAllBits},                     // Reversible: 0 asks for either kind
    {7, Match::kAny},                         // NumbPath: a pair has one path
    {16, Match::kPKey},                       // P_Key
    {12, Match::kAny},                        // QoSClass
    {4},                                      // SL
    {2, Match::kAny},                         // MtuSelector
    {6, Match::kSelected, Scale::kMtu},       // MTU
    {2, Match::kAny},                         // RateSelector
    {6, Match::kSelected, Scale::kRate},      // Rate
    {2, Match::kAny},                         // PacketLifeTimeSelector
    {6, Match::kSelected, Scale::kLifetime},  // PacketLifeTime
    {8},                                      // Preference
    {48, Match::kAny},                        // Reserved
});
static_assert(size_of(kLayout) == 64);

using Record = std::array<std::uint8_t, size_of(kLayout)>;

constexpr std::uint64_t kLinkLocalPrefix = 0xfe80'0000'0000'0000;

/// The components that name one end of a path.
struct Side {
  Index gid;
  Index lid;

  [[nodiscard]] constexpr mad::Field prefix() const { return {kLayout[gid].offset, 64}; }
  [[nodiscard]] constexpr mad::Field guid() const { return {kLayout[gid].offset + 64, 64}; }
};

constexpr Side kSource{kSgid, kSlid};
constexpr Side kDestination{kDgid, kDlid};

/// What a query says of one end.
struct End {
  bool named = false;
  /// Empty if there is no such port.
  Endpoint endpoint;
  /// Its GID and its LID are of two ports.
  bool contradictory = false;
};

End look_up(const Snapshot& snapshot, const Query& query, Side side) {
  Endpoint by_gid;
  if (query.names(side.gid)) {
    const std::uint64_t prefix = get(query.record, side.prefix());
    const bool ours = prefix == snapshot.facts.subnet_prefix || prefix == kLinkLocalPrefix;
    if (ours) by_gid = snapshot.find(Guid{get(query.record, side.guid())});
    if (!by_gid) return {.named = true};
  }
  if (!query.names(side.lid)) return {static_cast<bool>(by_gid), by_gid};
  const Endpoint by_lid = snapshot.find(to_lid(get(query.record, kLayout[side.lid].field())));
  return {true, by_lid, by_gid && by_lid && by_gid.port != by_lid.port};
}

/// Builds the records of one query.
class Builder {
 public:
  Builder(const Snapshot& snapshot, const Query& query) : snapshot_(snapshot), query_(query) {
    // Every path serves any of these equally, so the asker gets what it named.
    for (const Index index :
         {kServiceIdHigh, kServiceIdLow, kFlowLabel, kHopLimit, kTrafficClass, kQosClass, kSl}) {
      if (query.names(index)) set(index, get(query.record, kLayout[index].field()));
    }
    set(kPKey, mad::kDefaultPKey);
  }

  mad::Bytes build(Endpoint from, Endpoint to, const PathLimits& limits) {
    set(kSource, from);
    set(kDestination, to);
    set(kReversible, limits.reversible ? 1 : 0);
    set_at_most(kMtu, limits.mtu);
    set_at_most(kRate, limits.rate);
    set_at_most(kLifetime, from.port == to.port ? 0 : snapshot_.facts.subnet_timeout);
    return record_;
  }

 private:
  void set(std::size_t index, std::uint64_t value) { put(record_, kLayout[index].field(), value); }

  void set(Side side, Endpoint endpoint) {
    put(record_, side.prefix(), snapshot_.facts.subnet_prefix);
    put(record_, side.guid(), raw(endpoint.port.port().guid));
    set(side.lid, raw(endpoint.lid));
  }

  void set_at_most(Index index, unsigned available) {
    set(index - 1, raw(Selector::kExactly));
    set(index, bound_of(kLayout, query_, index).lower(available));
  }

  const Snapshot& snapshot_;
  const Query& query_;
  Record record_{};
};

Status find(const Snapshot& snapshot, const Query& query, Selection& selection) {
  const End source = look_up(snapshot, query, kSource);
  const End destination = look_up(snapshot, query, kDestination);
  if (source.contradictory || destination.contradictory) return Status::kInvalidRequest;
  if ((source.named && !source.endpoint) || (destination.named && !destination.endpoint)) return Status::kOk;

  const auto all = source.named && destination.named ? std::vector<Endpoint>{} : snapshot.endpoints();
  const auto choices = [&](const End& end) {
    return end.named ? std::span(&end.endpoint, 1) : std::span(all);
  };
  if (choices(source).size() * choices(destination).size() > kMaxPathPairs) return Status::kNoResources;

  Builder builder(snapshot, query);
  for (const Endpoint from : choices(source)) {
    for (const Endpoint to : choices(destination)) {
      const std::optional<PathLimits> limits = trace(snapshot, from, to);
      if (limits && !selection.offer(builder.build(from, to, *limits))) return Status::kOk;
    }
  }
  return Status::kOk;
}

}  // namespace

constinit const RecordType kPathRecord{0x35, kLayout, true, find};

}  // namespace weft::sa
