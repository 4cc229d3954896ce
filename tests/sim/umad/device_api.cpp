// libibumad's functions that would read sysfs. Its own functions free what these allocate.

#include <infiniband/umad.h>

#include <algorithm>
#include <bit>
#include <new>

#include "umad/attach.h"
#include "umad/export.h"

namespace sim {
namespace {

template <class T>
T* allocate(size_t count = 1) {
  void* memory = std::calloc(count, sizeof(T));
  if (!memory) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

unsigned lanes(uint8_t width) {
  constexpr std::array<unsigned, 5> kLanesByBit{1, 4, 8, 12, 2};
  const size_t bit = std::countr_zero(width);
  return bit < kLanesByBit.size() ? kLanesByBit[bit] : 0;
}

unsigned rate_gbps(const SmpData& port_info) {
  constexpr std::array<unsigned, 4> kExtendedLaneGbps{14, 25, 50, 100};
  const unsigned width = lanes(port_info[31]);
  const unsigned speed = port_info[35] >> 4;  // In units of 2.5 Gb/s.
  const unsigned extended_speed = port_info[62] >> 4;
  return extended_speed ? width * kExtendedLaneGbps[std::countr_zero(extended_speed)] : width * speed * 5 / 2;
}

// ibsim's own NodeInfo for a client holds the node's GUID in place of the port's.
__be64 port_guid(const Device& device) { return htobe64(device.node.node_guid + device.port_number()); }

umad_port_t describe_port(const Device& device) {
  const SmpData& info = device.port_info;
  umad_port_t port{};
  std::snprintf(port.ca_name, sizeof port.ca_name, "%s", kDeviceName);
  std::snprintf(port.link_layer, sizeof port.link_layer, "InfiniBand");
  port.portnum = device.port_number();
  port.port_guid = port_guid(device);
  port.gid_prefix = read_as<__be64>(info, 8);
  port.base_lid = read_as<Be16>(info, 16);
  port.sm_lid = read_as<Be16>(info, 18);
  port.capmask = read_as<__be32>(info, 20);
  port.state = info[32] & 0x0f;
  port.phys_state = info[33] >> 4;
  port.lmc = info[34] & 0x07;
  port.sm_sl = info[36] & 0x0f;
  port.rate = rate_gbps(info);
  port.pkeys_size = std::min<unsigned>(device.node.partition_cap, std::tuple_size_v<decltype(device.pkeys)>);
  port.pkeys = allocate<uint16_t>(device.pkeys.size());
  std::ranges::copy(device.pkeys, port.pkeys);
  return port;
}

umad_ca_t describe_ca(const Device& device) {
  umad_ca_t ca{};
  std::snprintf(ca.ca_name, sizeof ca.ca_name, "%s", kDeviceName);
  std::snprintf(ca.ca_type, sizeof ca.ca_type, "ibsim");
  std::snprintf(ca.fw_ver, sizeof ca.fw_ver, "1.0.0");
  std::snprintf(ca.hw_ver, sizeof ca.hw_ver, "%x", uint32_t{device.node.revision});
  ca.node_type = device.node.type;
  ca.node_guid = htobe64(device.node.node_guid);
  ca.system_guid = htobe64(device.node.system_guid);
  ca.numports = device.port_number();
  ca.ports[ca.numports] = allocate<umad_port_t>();
  *ca.ports[ca.numports] = describe_port(device);
  return ca;
}

bool has_device() {
  return or_negative_errno([] { return int{attach().device.port_number()}; }) >= 0;
}

}  // namespace

SIM_EXPORT int umad_get_cas_names(char cas[][UMAD_CA_NAME_LEN], int max) {
  if (max < 1 || !has_device()) return 0;
  std::snprintf(cas[0], UMAD_CA_NAME_LEN, "%s", kDeviceName);
  return 1;
}

SIM_EXPORT umad_device_node* umad_get_ca_device_list() {
  if (!has_device()) return nullptr;
  auto* node = allocate<umad_device_node>();
  node->ca_name = kDeviceName;
  errno = 0;
  return node;
}

SIM_EXPORT int umad_get_ca(const char* ca_name, umad_ca_t* ca) {
  return or_negative_errno([&] {
    *ca = describe_ca(attach(ca_name).device);
    return 0;
  });
}

SIM_EXPORT int umad_get_port(const char* ca_name, int portnum, umad_port_t* port) {
  return or_negative_errno([&] {
    *port = describe_port(attach(ca_name, portnum).device);
    return 0;
  });
}

SIM_EXPORT int umad_get_ca_portguids(const char* ca_name, __be64* portguids, int max) {
  return or_negative_errno([&] {
    const Device device = attach(ca_name).device;
    if (!portguids) return 0;
    if (max <= device.port_number()) throw Error(ENOMEM);
    portguids[0] = 0;
    portguids[device.port_number()] = port_guid(device);
    return device.port_number() + 1;
  });
}

}  // namespace sim
