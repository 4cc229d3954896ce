#pragma once

#include <optional>

#include "sa/query.h"
#include "sa/snapshot.h"

namespace weft::sa {

/// Adds to an empty `response` the records that `query` asks for, and returns the status to send them with.
/// Nothing if the query is malformed, and so gets no reply.
std::optional<Status> answer(const Snapshot& snapshot, const Query& query, Response& response);

}  // namespace weft::sa
