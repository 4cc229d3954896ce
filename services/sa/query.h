#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lib/mad/wire.h"

namespace weft::sa {

inline constexpr std::uint8_t kClassVersion = 2;
/// The MAD, RMPP and SA headers, after which the records start.
inline constexpr std::size_t kRecordOffset = 56;

/// The status of a reply: the codes of every class, then the SA's own.
enum class Status : std::uint16_t {
  kOk = 0,
  kBadVersion = mad::status::kBadVersion,
  kUnsupportedMethod = mad::status::kUnsupportedMethod,
  kUnsupportedAttribute = mad::status::kUnsupportedAttribute,
  kNoResources = 0x0100,
  kInvalidRequest = 0x0200,
  kNoRecords = 0x0300,
  kTooManyRecords = 0x0400,
};

struct Query {
  mad::Header header;
  std::uint64_t sm_key = 0;
  /// Bit n says that component n of `record` counts.
  std::uint64_t mask = 0;
  /// All that follows the headers. It points into the request.
  mad::Bytes record;

  /// `request` has at least kRecordOffset bytes.
  static Query decode(const mad::Header& header, mad::Bytes request);

  [[nodiscard]] bool names(std::size_t component) const { return (mask >> component & 1) != 0; }
  [[nodiscard]] bool wants_table() const { return header.method == mad::Method::kGetTable; }
};

/// A response while it is built. One serves for query after query, so that the usual ones allocate nothing.
class Response {
 public:
  void clear();
  void add(mad::Bytes record);
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

  /// The MAD or RMPP message to send, valid until the next clear. An error carries no records.
  mad::Bytes finish(const Query& query, Status status);

 private:
  std::vector<std::uint8_t> bytes_ = std::vector<std::uint8_t>(kRecordOffset);
  std::size_t count_ = 0;
};

}  // namespace weft::sa
