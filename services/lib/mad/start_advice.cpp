#include "lib/mad/start_advice.h"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace weft::mad {
namespace {

std::string held_by_another(const LocalPort& port) {
  return fmt::format(
      "another subnet manager holds {}. Stop it (OpenSM, or another weft), or choose another port with "
      "port.guid.",
      port.describe());
}

std::string no_access(const std::string& what, int failure) {
  return fmt::format(
      "cannot open {}: {}. Run as root; a container also needs the umad and issm files of /dev/infiniband, "
      "from the RDMA device plugin, and the RDMA network namespace mode `shared`.",
      what, std::generic_category().message(failure));
}

}  // namespace

std::string advise_on_open(const LocalPort& port, int failure, bool has_umad_module) {
  if (has_umad_module) return no_access(port.describe(), failure);
  return fmt::format(
      "cannot open {}: the kernel module ib_umad is not loaded. Run `modprobe ib_umad` on the host.",
      port.describe());
}

std::string advise_on_claim(const LocalPort& port, Class mgmt_class, int failure) {
  if (failure == EINVAL) return held_by_another(port);
  if (failure == EPROTONOSUPPORT) {
    if (mgmt_class == Class::kDirected || mgmt_class == Class::kLidRouted) return advise_on_qp0(port);
    return fmt::format("{} has no QP1. Choose another port with port.guid.", port.describe());
  }
  return no_access(port.describe(), failure);
}

std::string advise_on_qp0(const LocalPort& port) {
  return fmt::format(
      "{} has no QP0, so it can't send subnet management packets. It is probably a virtual function or a "
      "multi-plane device: choose a physical function's port with port.guid.",
      port.describe());
}

std::string advise_on_issm(const LocalPort& port, const std::string& path, int failure) {
  return failure == EAGAIN ? held_by_another(port) : no_access(path, failure);
}

}  // namespace weft::mad
