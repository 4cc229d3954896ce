#pragma once

#include "sm/routing/cabling.h"
#include "sm/routing/history.h"
#include "sm/routing/network.h"
#include "sm/routing/places.h"
#include "sm/routing/router.h"
#include "sm/routing/table.h"

namespace weft::routing {

/// A fabric and its routes. All parts number the switches alike.
struct Routing {
  Cabling cabling;
  Places places;
  Network network;
  Table table;
  History history;
  Epoch epoch = 0;
};

/// Makes the network and the table from the cabling and the places alone; the top LID does not fall.
/// Absent endpoints are routed last and leave no trace in the others' routes. For `cold`, see
/// Cabling::start_afresh.
void route_afresh(Routing& routing, const Options& options, bool cold);

}  // namespace weft::routing
