#pragma once

#include <map>
#include <vector>

#include "lib/bus/messages.h"

namespace weft::discovery {

/// Why the map is incomplete at one port. At port 0 it is about the whole node.
struct Finding {
  enum class Kind : std::uint8_t {
    /// What is cabled here doesn't answer.
    kSilent,
    /// What is cabled here gave a NodeInfo that can't be true.
    kNonsense,
    /// What is cabled here has the GUID of something else, and is kept out.
    kDuplicate,
    /// The two ends of this cable disagree, though neither is shown to be a duplicate.
    kUnsettled,
    kTooDeep,
    /// The port itself, or its node, can't be read.
    kUnreadable,
  };

  Kind kind{};
  /// For a duplicate: the GUID, and the port that leads to its other holder.
  Guid guid{};
  fabric::Place other;

  bool operator==(const Finding&) const = default;
};

using Findings = std::map<fabric::Place, Finding>;

bus::Reason explain(const fabric::Topology& topology, fabric::Place place, const Finding& finding);

}  // namespace weft::discovery
