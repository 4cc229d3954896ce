#pragma once

#include <string>

#include "common/fd.h"

// The abstract Unix sockets of one simulator, each named "<IBSIM_SOCKNAME>:<suffix>".
namespace sim {

constexpr const char* kIbsimControlSocket = "ctl";
constexpr const char* kDaemonSocket = "kernel";

std::string simulator_name();
Fd make_socket(int type);
// False if the name is taken.
bool bind_socket(const Fd& socket, const std::string& suffix);
// False if nobody has the name.
bool connect_socket(const Fd& socket, const std::string& suffix);
// Throws ENODEV, with advice, if ibsim is not running.
void connect_to_ibsim(const Fd& socket);

}  // namespace sim
