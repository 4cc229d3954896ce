#include "sm/routing/router.h"

#include "sm/routing/routing.h"
#include "sm/routing/verifier.h"

namespace weft::routing {

struct Router::State {
  void forget_lids();

  Options options;
  Routing routing;
  Verifier verifier;
  bool rejected = false;
};

/// Rejected specs may have given one LID two places, so nothing derived from them is kept.
void Router::State::forget_lids() {
  Changes everything;
  std::vector<SwitchId> all;
  for (SwitchId id = 0; id < routing.cabling.size(); ++id) {
    if (!routing.cabling.present(id)) continue;
    everything.switches.push_back(*routing.cabling.node(id).spec);
    all.push_back(id);
  }
  routing.places = {};
  routing.places.apply(routing.cabling, all);
  verifier = Verifier(options.threads);
  verifier.apply(everything);
}

Router::Router(Options options)
    : state_(std::make_unique<State>(State{.options = options, .verifier = Verifier(options.threads)})) {}
Router::Router(Router&&) noexcept = default;
Router& Router::operator=(Router&&) noexcept = default;
Router::~Router() = default;

Outcome Router::update(const Changes& changes, Strategy strategy) {
  Routing& routing = state_->routing;
  const bool first = routing.cabling.size() == 0;
  state_->verifier.apply(changes);
  const std::vector<SwitchId> changed = routing.cabling.apply(changes, 0);
  if (!first && !state_->rejected && changed.empty() && strategy == Strategy::kRepair) return {};
  routing.places.apply(routing.cabling, changed);
  if (state_->rejected) state_->forget_lids();
  route_afresh(routing, state_->options, true);
  const std::string rejection = state_->verifier.check_all(routing.table, routing.network.ranks);
  state_->rejected = !rejection.empty();
  return {.rejection = rejection, .afresh = true, .reranked = true};
}

Lid Router::top() const { return routing().table.top(); }

fabric::LftBlock Router::block(Guid switch_guid, std::size_t index) const {
  const SwitchId row = routing().cabling.find(switch_guid);
  return row == kNoSwitch ? fabric::kEmptyBlock : routing().table.slab(index).block(row);
}

std::optional<PortNum> Router::inward_port(Guid switch_guid) const {
  const SwitchId node = routing().cabling.find(switch_guid);
  if (node == kNoSwitch) return std::nullopt;
  const Network& network = routing().network;
  const auto& links = network.nodes[node].links;
  const auto key = [&](std::size_t port) {
    return std::pair(!links[port].active, network.ranks[links[port].peer]);
  };
  std::optional<PortNum> best;
  for (std::size_t port = 0; port < links.size(); ++port) {
    if (!links[port].usable() || !network.inward(node, links[port].peer)) continue;
    if (!best || key(port) < key(raw(*best))) best = port_num(port);
  }
  return best;
}

bool Router::outgrown() const { return false; }
std::uint64_t Router::max_link_load() const { return routing().network.max_load(); }
const Options& Router::options() const { return state_->options; }
const Routing& Router::routing() const { return state_->routing; }

}  // namespace weft::routing
