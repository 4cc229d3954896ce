#include "routing/judge.h"

#include <algorithm>
#include <bitset>

namespace weft::routing::test {
namespace {

constexpr std::size_t kPorts = 256;
constexpr std::size_t kNowhere = ~std::size_t{0};

/// Switches are numbered in GUID order, and a channel is switch * kPorts + port.
class Graph {
 public:
  struct Goal {
    std::size_t node = 0;
    Endpoint endpoint;
  };
  using Rows = std::vector<const std::vector<std::uint8_t>*>;
  using Path = std::vector<std::size_t>;

  Graph(const Specs& specs, bool active_only) : peers(specs.size() * kPorts, kNowhere) {
    for (const auto& [guid, spec] : specs) guids.push_back(guid);
    for (const auto& [guid, spec] : specs) {
      const std::size_t node = hosts.size();
      hosts.push_back(static_cast<std::size_t>(std::ranges::count(spec.endpoints, true, &Endpoint::host)));
      for (const Trunk& trunk : spec.trunks) {
        if (trunk.active || !active_only) peers[node * kPorts + raw(trunk.port)] = number(trunk.peer);
      }
      if (spec.lid != kNoLid) goals.push_back({node, {.lid = spec.lid, .host = false}});
      for (const Endpoint& endpoint : spec.endpoints) goals.push_back({node, endpoint});
    }
  }

  [[nodiscard]] std::size_t number(Guid guid) const {
    return std::ranges::lower_bound(guids, guid) - guids.begin();
  }

  [[nodiscard]] Rows rows(const Tables& tables) const {
    static const std::vector<std::uint8_t> kEmpty;
    Rows found;
    for (const Guid guid : guids) found.push_back(tables.contains(guid) ? &tables.at(guid) : &kEmpty);
    return found;
  }

  static std::size_t channel(const Rows& rows, std::size_t node, std::size_t lid) {
    return node * kPorts + (lid < rows[node]->size() ? (*rows[node])[lid] : fabric::kNoRoute);
  }

  /// Returns whether the packet arrives, and leaves in `path` its channels between switches.
  bool walk(const Rows& rows, std::size_t node, const Goal& goal, Path& path) const {
    for (path.clear(); path.size() < guids.size(); node = peers[path.back()]) {
      const std::size_t out = channel(rows, node, raw(goal.endpoint.lid));
      if (peers[out] == kNowhere) return out == goal.node * kPorts + raw(goal.endpoint.port);
      path.push_back(out);
    }
    return false;
  }

  std::vector<Guid> guids;
  std::vector<std::size_t> peers;
  std::vector<std::size_t> hosts;
  std::vector<Goal> goals;
};

using Waits = std::map<std::size_t, std::bitset<kPorts>>;

bool reaches_cycle(const Graph& graph, const Waits& waits, std::size_t channel, std::vector<char>& marks) {
  constexpr char kOpen = 1;
  constexpr char kClosed = 2;
  if (marks[channel] != 0) return marks[channel] == kOpen;
  marks[channel] = kOpen;
  if (const auto next = waits.find(channel); next != waits.end()) {
    for (std::size_t port = 0; port < kPorts; ++port) {
      if (next->second[port] && reaches_cycle(graph, waits, graph.peers[channel] * kPorts + port, marks))
        return true;
    }
  }
  marks[channel] = kClosed;
  return false;
}

/// A forwarding loop is a cycle of channels too.
std::string find_cycle(const Graph& graph, const std::vector<const Tables*>& versions) {
  std::vector<Graph::Rows> all;
  all.reserve(versions.size());
  for (const Tables* tables : versions) all.push_back(graph.rows(*tables));
  Waits waits;
  for (const Graph::Rows& rows : all) {
    for (std::size_t node = 0; node < rows.size(); ++node) {
      for (std::size_t lid = 0; lid < rows[node]->size(); ++lid) {
        const std::size_t out = Graph::channel(rows, node, lid);
        if (graph.peers[out] == kNowhere) continue;
        auto& ports = waits[out];
        for (const Graph::Rows& next : all) ports.set(Graph::channel(next, graph.peers[out], lid) % kPorts);
      }
    }
  }
  std::vector<char> marks(graph.peers.size());
  for (const auto& [channel, ports] : waits) {
    if (reaches_cycle(graph, waits, channel, marks))
      return "a loop behind switch " + std::to_string(channel / kPorts);
  }
  return "";
}

}  // namespace

Tables tables_of(const Router& router, const Specs& specs) {
  Tables tables;
  for (const auto& [guid, spec] : specs) {
    auto& table = tables[guid];
    for (std::size_t index = 0; router.top() != kNoLid && index <= fabric::block_of(router.top()); ++index) {
      const fabric::LftBlock block = router.block(guid, index);
      table.insert(table.end(), block.begin(), block.end());
    }
  }
  return tables;
}

std::string find_fault(const Specs& specs, const Tables& tables) {
  const Graph graph(specs, false);
  const Graph::Rows rows = graph.rows(tables);
  Graph::Path path;
  for (const Graph::Goal& goal : graph.goals) {
    for (std::size_t node = 0; node < rows.size(); ++node) {
      if (graph.walk(rows, node, goal, path)) continue;
      return "switch " + std::to_string(node) + " does not reach LID " +
             std::to_string(raw(goal.endpoint.lid));
    }
  }
  return find_cycle(graph, {&tables});
}

std::string find_loop(const Specs& specs, const std::vector<const Tables*>& versions) {
  return find_cycle(Graph(specs, true), versions);
}

std::map<Channel, std::uint64_t> channel_loads(const Specs& specs, const Tables& tables) {
  const Graph graph(specs, false);
  const Graph::Rows rows = graph.rows(tables);
  std::vector<std::uint64_t> counts(graph.peers.size());
  Graph::Path path;
  for (const Graph::Goal& goal : graph.goals) {
    for (std::size_t node = 0; goal.endpoint.host && node < rows.size(); ++node) {
      if (graph.hosts[node] == 0 || !graph.walk(rows, node, goal, path)) continue;
      for (const std::size_t channel : path) counts[channel] += graph.hosts[node];
    }
  }
  std::map<Channel, std::uint64_t> loads;
  for (std::size_t channel = 0; channel < counts.size(); ++channel) {
    if (counts[channel] != 0)
      loads[{graph.guids[channel / kPorts], port_num(channel % kPorts)}] = counts[channel];
  }
  return loads;
}

std::uint64_t max_load(const Specs& specs, const Tables& tables) {
  std::uint64_t most = 0;
  for (const auto& [channel, load] : channel_loads(specs, tables)) most = std::max(most, load);
  return most;
}

WorkingRoutes compare_routes(const Specs& specs, const Tables& before, const Tables& after) {
  const Graph graph(specs, true);
  const Graph::Rows old_rows = graph.rows(before);
  const Graph::Rows new_rows = graph.rows(after);
  WorkingRoutes routes;
  Graph::Path old_path;
  Graph::Path new_path;
  for (const Graph::Goal& goal : graph.goals) {
    for (std::size_t node = 0; node < old_rows.size(); ++node) {
      if (!graph.walk(old_rows, node, goal, old_path)) continue;
      if (!graph.walk(new_rows, node, goal, new_path)) ++routes.stranded;
      if (goal.endpoint.host && graph.hosts[node] != 0 && old_path != new_path) ++routes.moved;
    }
  }
  return routes;
}

std::vector<std::pair<Guid, std::size_t>> differing_blocks(const Tables& before, const Tables& after) {
  std::vector<std::pair<Guid, std::size_t>> blocks;
  for (const auto& [guid, table] : after) {
    std::vector<std::uint8_t> old = before.contains(guid) ? before.at(guid) : std::vector<std::uint8_t>{};
    old.resize(table.size(), fabric::kNoRoute);
    for (std::size_t start = 0; start < table.size(); start += fabric::kLidsPerBlock) {
      if (std::equal(&table[start], &table[start] + fabric::kLidsPerBlock, &old[start])) continue;
      blocks.emplace_back(guid, start / fabric::kLidsPerBlock);
    }
  }
  return blocks;
}

double shift_bandwidth(const Plant& plant, const Tables& tables) {
  const Graph graph(plant.reported, false);
  const Graph::Rows rows = graph.rows(tables);
  std::vector<Graph::Goal> hosts;
  for (const Plant::Host& host : plant.hosts) {
    if (host.plugged) hosts.push_back({graph.number(plant.switches[host.at].guid), host.endpoint});
  }
  double total = 0;
  std::vector<Graph::Path> paths(hosts.size());
  for (std::size_t shift = 1; shift < hosts.size(); ++shift) {
    std::vector<std::uint32_t> flows(graph.peers.size());
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      if (!graph.walk(rows, hosts[i].node, hosts[(i + shift) % hosts.size()], paths[i])) return 0;
      for (const std::size_t channel : paths[i]) ++flows[channel];
    }
    for (const Graph::Path& path : paths) {
      std::uint32_t crowd = 1;
      for (const std::size_t channel : path) crowd = std::max(crowd, flows[channel]);
      total += 1.0 / crowd;
    }
  }
  return total / static_cast<double>(hosts.size() * (hosts.size() - 1));
}

}  // namespace weft::routing::test
