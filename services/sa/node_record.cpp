#include <algorithm>

#include "sa/records.h"

namespace weft::sa {
namespace {

enum Index : std::uint8_t { kLid = 0, kNodeInfo = 2, kNodeGuid = 7, kPortGuid = 8, kDescription = 14 };

constexpr auto kLayout = lay_out({
    {16, Match::kLookedUp},  // LID
    {16, Match::kAny},       // Reserved
    {8},                     // BaseVersion
    {8},                     // ClassVersion
    {8},                     // NodeType
    {8},                     // NumPorts
    {64},                    // SystemImageGUID
    {64},                    // NodeGUID
    {64},                    // PortGUID
    {16},                    // PartitionCap
    {16},                    // DeviceID
    {32},                    // Revision
    {8},                     // LocalPortNum
    {24},                    // VendorID
    {512},                   // NodeDescription
});
static_assert(size_of(kLayout) == 108);

using Record = std::array<std::uint8_t, size_of(kLayout)>;

Record record_of(fabric::PortRef port) {
  constexpr std::size_t kInfoAt = kLayout[kNodeInfo].offset / 8;
  constexpr std::size_t kNameAt = kLayout[kDescription].offset / 8;
  const std::string& name = port.node->name;
  mad::NodeInfo info = port.node->info;
  info.set_port(port.number, port.port().guid);
  Record record{};
  put(record, kLayout[kLid].field(), raw(port.port().info.lid()));
  std::copy_n(info.bytes.begin(), kNameAt - kInfoAt, record.begin() + kInfoAt);
  std::copy_n(name.begin(), std::min(name.size(), record.size() - kNameAt), record.begin() + kNameAt);
  return record;
}

std::vector<Endpoint> candidates(const Snapshot& snapshot, const Query& query) {
  const auto asked = [&](Index index) { return get(query.record, kLayout[index].field()); };
  if (query.names(kLid)) return only(snapshot.find(to_lid(asked(kLid))));
  if (query.names(kPortGuid)) return only(snapshot.find(Guid{asked(kPortGuid)}));
  if (!query.names(kNodeGuid)) return snapshot.endpoints();
  const fabric::Node* node = snapshot.topology.find(Guid{asked(kNodeGuid)});
  return node != nullptr ? snapshot.endpoints(*node) : std::vector<Endpoint>{};
}

Status find(const Snapshot& snapshot, const Query& query, Selection& selection) {
  for (const Endpoint endpoint : candidates(snapshot, query)) {
    if (!selection.offer(record_of(endpoint.port))) break;
  }
  return Status::kOk;
}

}  // namespace

constinit const RecordType kNodeRecord{0x11, kLayout, true, find};

}  // namespace weft::sa
