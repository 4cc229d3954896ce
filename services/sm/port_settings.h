#pragma once

#include <optional>

#include "lib/config/config.h"
#include "lib/fabric/node.h"

// What a port should hold, as pure functions of the view.
namespace weft::sm {

/// The body of a Set that gives `port` its settings and leaves its state. The LIDs count for an end port.
mad::PortInfo wanted_settings(fabric::PortRef port, Lid lid, Lid sm_lid, const Config::Sm& config);

/// It is armed and activated: any port but a switch's base port 0.
bool has_link_state(fabric::PortRef port);

/// The first block of a P_Key table with the default key added; nothing if it has that already.
std::optional<mad::SmpData> with_default_key(mad::SmpData block, unsigned capacity);

}  // namespace weft::sm
