#pragma once

#include <memory>

#include "lib/mad/port.h"
#include "lib/mad/port_choice.h"
#include "lib/runtime/event_loop.h"

namespace weft::mad {

/// Opens a real port through libibumad, claims what `role` needs, and has `loop` deliver its MADs.
/// Throws StartError, saying what to do, if it can't. The loop throws if the device goes away later.
std::unique_ptr<Port> open_port(EventLoop& loop, const LocalPort& wish, Role role);

}  // namespace weft::mad
