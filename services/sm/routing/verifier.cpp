#include "sm/routing/verifier.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <mutex>

#include "sm/routing/parallel.h"

namespace weft::routing {
namespace {

/// Fewer entries are checked sooner than a thread starts.
constexpr std::size_t kEntriesWorthThreads = 2'000'000;

template <class T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

std::string fault(Guid guid, Lid lid, Port port, std::string_view what) {
  return fmt::format("switch {:#018x} sends LID {} to port {}, {}", raw(guid), raw(lid), port, what);
}

}  // namespace

void Verifier::apply(const Changes& changes) {
  for (const Guid guid : changes.removed) {
    withdraw(guid);
    members_changed_ |= switches_.erase(guid) != 0;
  }
  for (const SwitchSpec& spec : changes.switches) {
    withdraw(spec.guid);
    enter(spec);
  }
  forget_displaced();
}

void Verifier::withdraw(Guid guid) {
  const auto found = switches_.find(guid);
  if (found == switches_.end()) return;
  for (const auto& [lid, port] : found->second.lids) --homes_[raw(lid)].claims;
  for (const Trunk& trunk : found->second.trunks) recabled_.push_back(trunk.peer);
  recabled_.push_back(guid);
}

void Verifier::enter(const SwitchSpec& spec) {
  if (!switches_.contains(spec.guid)) members_changed_ = joined_ = true;
  Switch& node = switches_[spec.guid] = {.trunks = spec.trunks, .lids = {{spec.lid, kManagementPort}}};
  for (const Endpoint& endpoint : spec.endpoints) node.lids.emplace_back(endpoint.lid, endpoint.port);
  std::erase_if(node.lids, [](const auto& claim) { return !is_unicast(claim.first); });
  for (const auto& [lid, port] : node.lids) {
    if (raw(lid) >= homes_.size()) homes_.resize(raw(lid) + std::size_t{1});
    Home& home = homes_[raw(lid)];
    home = {spec.guid, port, home.claims + 1};
    suspects_.push_back(lid);
  }
  for (const Trunk& trunk : spec.trunks) recabled_.push_back(trunk.peer);
  recabled_.push_back(spec.guid);
}

void Verifier::forget_displaced() {
  for (std::size_t lid = 0; lid < homes_.size(); ++lid) {
    Home& home = homes_[lid];
    if (home.claims != 0 || home.guid == kNoGuid) continue;
    const auto owner = switches_.find(home.guid);
    if (owner != switches_.end() && home.port != kManagementPort &&
        std::ranges::count(owner->second.trunks, home.port, &Trunk::port) == 0) {
      continue;
    }
    home = {};
    suspects_.push_back(to_lid(lid));
  }
}

std::string Verifier::check_all(const Table& table, std::span<const std::uint32_t> ranks) {
  proved_ = false;
  if (ranks.size() != table.rows().size()) return "not every switch has a rank";
  if (std::string error = index_rows(table); !error.empty()) return error;
  ranks_.assign(ranks.begin(), ranks.end());
  exits_.clear();
  for (const Guid guid : table.rows()) exits_.push_back(exits_of(guid));
  suspects_.clear();
  for (std::size_t lid = 0; lid <= raw(table.top()) || lid < homes_.size(); ++lid)
    suspects_.push_back(to_lid(lid));
  return check_suspects(table);
}

std::string Verifier::check_changes(const Table& table, std::span<const std::uint32_t> ranks) {
  // A new switch has an entry in every column.
  if (!proved_ || joined_ || ranks.size() != ranks_.size()) return check_all(table, ranks);
  proved_ = false;
  if (std::string error = members_changed_ ? index_rows(table) : ""; !error.empty()) return error;

  for (SwitchId row = 0; row < ranks.size(); ++row) {
    for (const Exit& exit : ranks[row] == ranks_[row] ? std::span<const Exit>{} : exits_[row]) {
      if (exit.row == kNoSwitch ||
          exit.inward == (std::pair(ranks[exit.row], exit.row) < std::pair(ranks[row], row)))
        continue;
      recabled_.insert(recabled_.end(), {table.rows()[row], table.rows()[exit.row]});
    }
  }
  ranks_.assign(ranks.begin(), ranks.end());
  sort_unique(recabled_);
  for (const Guid guid : recabled_) {
    const auto row = row_of_.find(guid);
    if (row == row_of_.end()) continue;
    std::vector<Exit> exits = exits_of(guid);
    if (switches_.contains(guid)) suspect_users(table, row->second, exits);
    exits_[row->second] = std::move(exits);
  }
  for (const Lid lid : table.edited()) suspects_.push_back(lid);
  return check_suspects(table);
}

std::string Verifier::index_rows(const Table& table) {
  row_of_.clear();
  rows_in_use_.clear();
  for (SwitchId row = 0; row < table.rows().size(); ++row) {
    const Guid guid = table.rows()[row];
    if (!row_of_.emplace(guid, row).second) return fmt::format("switch {:#018x} has two tables", raw(guid));
    if (switches_.contains(guid)) rows_in_use_.push_back(row);
  }
  return rows_in_use_.size() == switches_.size() ? "" : "a switch has no table";
}

std::vector<Verifier::Exit> Verifier::exits_of(Guid guid) const {
  std::vector<Exit> exits;
  const auto near = switches_.find(guid);
  if (near == switches_.end()) return exits;
  const SwitchId row = row_of_.at(guid);
  for (const Trunk& trunk : near->second.trunks) {
    const auto far = switches_.find(trunk.peer);
    if (far == switches_.end() || far == near || trunk.port == kManagementPort || raw(trunk.port) == kNoRoute)
      continue;
    const auto mirrors = [&](const Trunk& back) {
      return back.port == trunk.peer_port && back.peer == guid && back.peer_port == trunk.port;
    };
    if (std::ranges::none_of(far->second.trunks, mirrors)) continue;
    const SwitchId peer = row_of_.at(trunk.peer);
    if (raw(trunk.port) >= exits.size()) exits.resize(raw(trunk.port) + std::size_t{1});
    // The row settles equal ranks, so that any ranks give an order.
    exits[raw(trunk.port)] = {peer, std::pair(ranks_[peer], peer) < std::pair(ranks_[row], row)};
  }
  return exits;
}

void Verifier::suspect_users(const Table& table, SwitchId row, const std::vector<Exit>& exits) {
  const std::vector<Exit>& old = exits_[row];
  std::bitset<kNoRoute + 1> changed;
  for (std::size_t port = 0; port < std::max(old.size(), exits.size()); ++port) {
    changed[port] = (port < old.size() ? old[port] : Exit{}) != (port < exits.size() ? exits[port] : Exit{});
  }
  if (changed.none()) return;
  for (std::size_t lid = 0; lid <= raw(table.top()); ++lid) {
    if (changed[table.column(to_lid(lid))[row]]) suspects_.push_back(to_lid(lid));
  }
}

std::string Verifier::check_suspects(const Table& table) {
  sort_unique(suspects_);
  std::mutex mutex;
  std::pair<std::size_t, std::string> first{suspects_.size(), ""};
  const unsigned threads = suspects_.size() * rows_in_use_.size() < kEntriesWorthThreads ? 1 : threads_;
  in_parallel(threads, suspects_.size(), [&](std::size_t begin, std::size_t end) {
    std::vector<Exit> taken(exits_.size());
    for (std::size_t i = begin; i < end; ++i) {
      std::string error = check_column(table, suspects_[i], taken);
      if (error.empty()) continue;
      const std::scoped_lock lock(mutex);
      first = std::min(first, {i, std::move(error)});
      return;
    }
  });
  suspects_.clear();
  recabled_.clear();
  members_changed_ = joined_ = false;
  proved_ = first.second.empty();
  return first.second;
}

std::string Verifier::check_column(const Table& table, Lid lid, std::vector<Exit>& taken) const {
  const Port* const ports = table.column(lid);
  const auto blame = [&](SwitchId row, std::string_view what) {
    return fault(table.rows()[row], lid, ports[row], what);
  };
  const Home home = raw(lid) < homes_.size() ? homes_[raw(lid)] : Home{};
  if (home.claims > 1) return fmt::format("LID {} belongs to {} ports", raw(lid), home.claims);
  if (!switches_.contains(home.guid)) {
    if (home.claims != 0) return fmt::format("LID {} has no known place", raw(lid));
    const auto routed =
        std::ranges::find_if(rows_in_use_, [&](SwitchId row) { return ports[row] != kNoRoute; });
    return routed == rows_in_use_.end() ? "" : blame(*routed, "but no port has that LID");
  }

  const SwitchId last = row_of_.at(home.guid);
  for (const SwitchId row : rows_in_use_) {
    const std::vector<Exit>& exits = exits_[row];
    taken[row] = ports[row] < exits.size() ? exits[ports[row]] : Exit{};
  }
  if (ports[last] != raw(home.port) || ports[last] == kNoRoute || taken[last].row != kNoSwitch) {
    return blame(last, "which is not where that LID is");
  }
  taken[last].row = last;
  for (const SwitchId row : rows_in_use_) {
    const Exit exit = taken[row];
    if (exit.row == kNoSwitch) return blame(row, "which leads to no other switch");
    if (!exit.inward && taken[exit.row].inward)
      return blame(row, "from where it takes a turn that can close a loop");
  }
  return "";
}

}  // namespace weft::routing
