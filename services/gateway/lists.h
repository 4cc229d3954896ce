#pragma once

#include "gateway/http.h"
#include "gateway/views.h"

// One page of a list, by the request's filters, `limit` and `cursor`. A cursor names a position and not an
// index, so changes between pages neither repeat nor hide an item that stays. Faults are thrown as a Problem.
namespace weft::gateway {

inline constexpr std::size_t kDefaultLimit = 1'000;
inline constexpr std::size_t kMaxLimit = 10'000;

Page<NodeView> list_nodes(const Mirror& mirror, const Request& request);
Page<NodePort> list_links(const Mirror& mirror, const Request& request);
Page<SampleView> list_counters(const Mirror& mirror, const Request& request);

}  // namespace weft::gateway
