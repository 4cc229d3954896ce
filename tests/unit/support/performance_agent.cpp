#include <algorithm>

#include "lib/mad/fields.h"
#include "support/agents.h"

namespace weft::test {
namespace {

using enum fabric::Counter;
using Data = std::span<std::uint8_t>;

constexpr std::uint16_t kPortCounters = 0x12;
constexpr std::uint16_t kPortCountersExtended = 0x1d;

struct Narrow {
  fabric::Counter counter;
  MAD_FIELDS name;
  unsigned width;
  /// In CounterSelect, with CounterSelect2 above it.
  unsigned select_bit;
  MAD_FIELDS wide_name;
};

constexpr auto kNarrow = std::to_array<Narrow>({
    {kSymbolErrors, IB_PC_ERR_SYM_F, 16, 0, IB_PC_EXT_ERR_SYM_F},
    {kLinkErrorRecoveries, IB_PC_LINK_RECOVERS_F, 8, 1, IB_PC_EXT_LINK_RECOVERS_F},
    {kLinkDowned, IB_PC_LINK_DOWNED_F, 8, 2, IB_PC_EXT_LINK_DOWNED_F},
    {kRcvErrors, IB_PC_ERR_RCV_F, 16, 3, IB_PC_EXT_ERR_RCV_F},
    {kRcvRemotePhysicalErrors, IB_PC_ERR_PHYSRCV_F, 16, 4, IB_PC_EXT_ERR_PHYSRCV_F},
    {kRcvSwitchRelayErrors, IB_PC_ERR_SWITCH_REL_F, 16, 5, IB_PC_EXT_ERR_SWITCH_REL_F},
    {kXmitDiscards, IB_PC_XMT_DISCARDS_F, 16, 6, IB_PC_EXT_XMT_DISCARDS_F},
    {kXmitConstraintErrors, IB_PC_ERR_XMTCONSTR_F, 8, 7, IB_PC_EXT_ERR_XMTCONSTR_F},
    {kRcvConstraintErrors, IB_PC_ERR_RCVCONSTR_F, 8, 8, IB_PC_EXT_ERR_RCVCONSTR_F},
    {kLocalLinkIntegrityErrors, IB_PC_ERR_LOCALINTEG_F, 4, 9, IB_PC_EXT_ERR_LOCALINTEG_F},
    {kExcessiveBufferOverruns, IB_PC_ERR_EXCESS_OVR_F, 4, 10, IB_PC_EXT_ERR_EXCESS_OVR_F},
    {kVl15Dropped, IB_PC_VL15_DROPPED_F, 16, 11, IB_PC_EXT_VL15_DROPPED_F},
    {kXmitBytes, IB_PC_XMT_BYTES_F, 32, 12, IB_PC_EXT_XMT_BYTES_F},
    {kRcvBytes, IB_PC_RCV_BYTES_F, 32, 13, IB_PC_EXT_RCV_BYTES_F},
    {kXmitPackets, IB_PC_XMT_PKTS_F, 32, 14, IB_PC_EXT_XMT_PKTS_F},
    {kRcvPackets, IB_PC_RCV_PKTS_F, 32, 15, IB_PC_EXT_RCV_PKTS_F},
    {kXmitWait, IB_PC_XMT_WAIT_F, 32, 16, IB_PC_EXT_XMT_WAIT_F},
});

constexpr auto kCasts = std::to_array<std::pair<fabric::Counter, MAD_FIELDS>>({
    {kUnicastXmitPackets, IB_PC_EXT_XMT_UPKTS_F},
    {kUnicastRcvPackets, IB_PC_EXT_RCV_UPKTS_F},
    {kMulticastXmitPackets, IB_PC_EXT_XMT_MPKTS_F},
    {kMulticastRcvPackets, IB_PC_EXT_RCV_MPKTS_F},
});

/// Data is counted in words of four bytes.
std::uint64_t on_wire(fabric::Counter counter, std::uint64_t value) {
  return counter == kXmitBytes || counter == kRcvBytes ? value / 4 : value;
}

bool has(const DevicePort& port, fabric::Counter counter) {
  return counter != kXmitWait || (port.device->spec.pma_capabilities & pma::kXmitWait) != 0;
}

void put_counters(DevicePort& port, unsigned to_clear, Data data) {
  for (const Narrow& each : kNarrow) {
    const std::uint64_t total = port.counter(each.counter);
    std::uint64_t& cleared = port.cleared.at(raw(each.counter));
    cleared = (to_clear >> each.select_bit & 1) != 0 ? total : std::min(cleared, total);
    const std::uint64_t shown =
        std::min(on_wire(each.counter, total - cleared), mad::mask_of({0, each.width}));
    if (has(port, each.counter)) mad::set_field(data, each.name, static_cast<std::uint32_t>(shown));
  }
}

void put_extended_counters(DevicePort& port, Data data) {
  const DeviceSpec& spec = port.device->spec;
  for (const Narrow& each : kNarrow) {
    if (each.counter < kXmitBytes && (spec.pma_capabilities2 & pma::kExtendedErrors) == 0) continue;
    if (!has(port, each.counter)) continue;
    mad::set_field64(data, each.wide_name, on_wire(each.counter, port.counter(each.counter)));
  }
  if ((spec.pma_capabilities & pma::kExtended) == 0) return;
  for (const auto& [counter, name] : kCasts) mad::set_field64(data, name, port.counter(counter));
}

}  // namespace

AgentOutcome run_performance_agent(DevicePort& entry, mad::Mad& mad) {
  Device& device = *entry.device;
  const mad::Header header = mad::decode_header(mad);
  const bool is_set = header.method == mad::Method::kSet;
  const Data data = Data(mad).subspan(mad::kDataOffset);
  const unsigned number = mad::field(data, IB_PC_PORT_SELECT_F);
  const unsigned selected =
      mad::field(data, IB_PC_COUNTER_SELECT_F) | mad::field(data, IB_PC_COUNTER_SELECT2_F) << 16;
  std::ranges::fill(data, 0);

  if (header.attribute == mad::attribute::kClassPortInfo && !is_set) {
    mad::set_field(data, IB_CPI_BASEVER_F, 1);
    mad::set_field(data, IB_CPI_CLASSVER_F, 1);
    mad::set_field(data, IB_CPI_CAPMASK_F, device.spec.pma_capabilities);
    mad::set_field(data, IB_CPI_CAPMASK2_F, device.spec.pma_capabilities2);
    mad::set_field(data, IB_CPI_RESP_TIME_VALUE_F, 18);
    return {};
  }
  const bool extended = header.attribute == kPortCountersExtended && !is_set &&
                        (device.spec.pma_capabilities & (pma::kExtended | pma::kExtendedWithoutCasts)) != 0;
  if (header.attribute != kPortCounters && !extended) return {.status = mad::status::kUnsupportedAttribute};

  const bool exists = device.is_switch()
                          ? number <= device.port_count() && (number != 0 || device.spec.enhanced_port0)
                          : number == entry.number;
  if (!exists) {
    const std::string what = entry.label() + ": counters of port " + std::to_string(number);
    return {.status = mad::status::kInvalidValue, .violations = {{Violation::Kind::kWrongTarget, what}}};
  }
  mad::set_field(data, IB_PC_PORT_SELECT_F, number);
  if (extended) {
    put_extended_counters(device.port(number), data);
  } else {
    put_counters(device.port(number), is_set ? selected : 0, data);
  }
  return {};
}

}  // namespace weft::test
