#pragma once

#include <map>
#include <optional>

#include "discovery/findings.h"
#include "lib/fabric/paths.h"
#include "lib/fabric/update.h"

namespace weft::discovery {

/// All that discovery knows. It is fit to publish at any moment: each node is whole, and can be reached.
class Map {
 public:
  /// What losing a cable did to the rest.
  struct Loss {
    /// Switches that remain, and are now reached another way.
    std::vector<Guid> rerouted;
    /// The remaining switches' ports that lost their cable, other than the one named.
    std::vector<fabric::Place> loose_ends;
  };

  [[nodiscard]] const fabric::Topology& topology() const { return topology_; }
  [[nodiscard]] const fabric::Paths& paths() const { return paths_; }
  [[nodiscard]] const Findings& findings() const { return findings_; }

  /// A reading that is older than the map's is ignored, with false.
  bool record(fabric::PortRef port, const mad::PortInfo& info, Time read_at, Guid port_guid = kNoGuid);
  void record(const fabric::Node& node, const mad::SwitchInfo& info, Time read_at);
  void rename(const fabric::Node& node, std::string name);
  /// `from` leads to it, and is empty for the home node.
  const fabric::Node& add(const fabric::NodeUpdate& node, fabric::PortRef from);
  void link(fabric::PortRef a, fabric::PortRef b);
  /// Also takes out every node that this leaves out of reach.
  Loss unlink(fabric::PortRef port);

  /// What a port last saw at its far end, while the map has no cable for it.
  [[nodiscard]] std::optional<mad::NodeInfo> sighting(fabric::Place place) const;
  void note_sighting(fabric::Place place, const mad::NodeInfo& seen) { sightings_[place] = seen; }
  void report(fabric::Place place, const Finding& finding);
  /// Forgets the port's sighting and its finding.
  void settle(fabric::Place place);

  /// There is something to publish; and it is urgent, since routes may be using a cable that is gone.
  [[nodiscard]] bool has_news() const { return !journal_.empty(); }
  [[nodiscard]] bool has_lost_cable() const { return lost_cable_; }
  fabric::TopologyUpdate take_news();
  void forget_news();
  /// Told after each change of the topology or of the findings.
  void watch(std::function<void()> on_change) { on_change_ = std::move(on_change); }

 private:
  void detach(fabric::PortRef port, Loss& loss);
  void remove(const fabric::Node& node);

  fabric::Journal journal_;
  fabric::Topology topology_{&journal_};
  fabric::Paths paths_{topology_};
  std::map<fabric::Place, mad::NodeInfo> sightings_;
  Findings findings_;
  bool lost_cable_ = false;
  std::function<void()> on_change_ = [] {};
};

}  // namespace weft::discovery
