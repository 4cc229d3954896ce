#include "sm/routing/routing.h"

namespace weft::routing {

Survey Router::survey() const {
  const Routing& now = routing();
  Survey survey;
  survey.routing_ = std::make_shared<const Routing>(
      Routing{.cabling = now.cabling, .places = now.places, .table = now.table});
  survey.options_ = options();
  survey.max_link_load_ = max_link_load();
  return survey;
}

Drift measure_drift(const Survey& survey) {
  if (!survey.routing_) return {};
  const Routing& present = *survey.routing_;
  Routing fresh = present;
  Options options = survey.options_;
  options.threads = 1;  // The other cores are for repairs.
  route_afresh(fresh, options, false);

  Drift drift{.max_link_load = survey.max_link_load_, .fresh_max_link_load = fresh.network.max_load()};
  std::vector<SwitchId> present_rows;
  for (const Guid guid : fresh.table.rows()) present_rows.push_back(present.cabling.find(guid));
  for (std::size_t index = 0; index < fresh.table.block_count(); ++index) {
    const Table::Slab before = present.table.slab(index);
    const Table::Slab after = fresh.table.slab(index);
    for (SwitchId row = 0; row < present_rows.size(); ++row) {
      if (before.block(present_rows[row]) != after.block(row)) ++drift.blocks_to_write;
    }
  }
  return drift;
}

}  // namespace weft::routing
