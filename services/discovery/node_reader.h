#pragma once

#include "discovery/prober.h"

namespace weft::discovery {

struct NewNode {
  /// For a switch every port that could be read; otherwise only the port by which it was reached.
  fabric::NodeUpdate node;
  /// Why it is no use, if it isn't.
  mad::Result result = mad::Result::kOk;
};

/// Reads the rest of a node that has given `info`. `on_read` runs once the last reply is in.
void read_node(Prober& prober, Target target, const mad::NodeInfo& info, bool urgent,
               std::function<void(const NewNode&)> on_read);

}  // namespace weft::discovery
