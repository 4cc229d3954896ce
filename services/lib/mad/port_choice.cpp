#include "lib/mad/port_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "lib/runtime/start_error.h"

namespace weft::mad {

std::string LocalPort::describe() const {
  return fmt::format("{} port {} ({:#018x})", device, number, raw(guid));
}

LocalPort choose_port(std::vector<LocalPort> present, const LocalPort& wish) {
  if (present.empty()) {
    throw StartError(
        "no InfiniBand device was found. Check that the HCA's driver is loaded (`ibstat`) and, in a "
        "container, that it has the RDMA device plugin's resource and can read /sys/class/infiniband.");
  }
  std::ranges::sort(present, {}, [](const LocalPort& port) { return std::tie(port.device, port.number); });
  std::string choices;
  for (const LocalPort& port : present) {
    const bool fits = (wish.device.empty() || wish.device == port.device) &&
                      (wish.number == 0 || wish.number == port.number) &&
                      (wish.guid == kNoGuid || wish.guid == port.guid);
    if (fits && port.infiniband) return port;
    choices += fmt::format("{}{}{}", choices.empty() ? "" : ", ", port.describe(),
                           port.infiniband ? "" : " in Ethernet mode");
  }
  throw StartError(
      "no InfiniBand port fits port.device, port.number and port.guid. Set them to an "
      "InfiniBand port of this machine, which has " +
      choices + ".");
}

}  // namespace weft::mad
