#pragma once

#include <string>

#include "lib/mad/port_choice.h"
#include "lib/mad/wire.h"

// What to tell an operator when a step of opening the port fails. `failure` is an errno.
namespace weft::mad {

std::string advise_on_open(const LocalPort& port, int failure, bool has_umad_module);
std::string advise_on_claim(const LocalPort& port, Class mgmt_class, int failure);
std::string advise_on_qp0(const LocalPort& port);
std::string advise_on_issm(const LocalPort& port, const std::string& path, int failure);

}  // namespace weft::mad
