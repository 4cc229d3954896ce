#pragma once

#include "sa/components.h"
#include "sa/snapshot.h"

namespace weft::sa {

/// The most bytes in one reply, all of which the kernel holds until the asker has them.
/// It is above the PortInfoRecords of every port of the largest fat-tree.
inline constexpr std::size_t kMaxReplySize = std::size_t{32} << 20;
/// The most pairs of ports that one PathRecord query may cover: other queries wait meanwhile.
inline constexpr std::size_t kMaxPathPairs = std::size_t{1} << 17;

/// Takes into a response those records that match its query.
class Selection {
 public:
  Selection(Components components, const Query& query, Response& response)
      : components_(components), query_(query), response_(response) {}

  /// False once further records can't change the answer.
  bool offer(mad::Bytes record) {
    if (matches(components_, query_, record)) response_.add(record);
    return query_.wants_table() ? response_.size() <= kMaxReplySize : response_.count() <= 1;
  }

 private:
  Components components_;
  const Query& query_;
  Response& response_;
};

/// An attribute that can be read.
struct RecordType {
  std::uint16_t attribute;
  Components components;
  /// GetTable is allowed, as well as Get.
  bool has_table;
  /// Offers every record that may match, and by the indexes as few others as it can.
  Status (*find)(const Snapshot& snapshot, const Query& query, Selection& selection);
};

extern const RecordType kClassPortInfo;
extern const RecordType kNodeRecord;
extern const RecordType kPortInfoRecord;
extern const RecordType kPathRecord;

/// A list of the one endpoint, or of none.
inline std::vector<Endpoint> only(Endpoint endpoint) {
  return endpoint ? std::vector{endpoint} : std::vector<Endpoint>{};
}

}  // namespace weft::sa
