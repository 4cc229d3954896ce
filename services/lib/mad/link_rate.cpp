#include "lib/mad/link_rate.h"

#include "lib/mad/fields.h"

namespace weft::mad {
namespace {

struct Lane {
  std::string_view name;
  std::uint32_t mbps;
};

constexpr std::array<Lane, 9> kLanes{{{"unknown", 0},
                                      {"SDR", 2'500},
                                      {"DDR", 5'000},
                                      {"QDR", 10'000},
                                      {"FDR", 14'000},
                                      {"EDR", 25'000},
                                      {"HDR", 50'000},
                                      {"NDR", 100'000},
                                      {"XDR", 200'000}}};

// libibmad 44 has no name for it.
constexpr Field kExtendedSpeedActive2{449, 2};

/// The choice whose bit is the only one set in `code`.
template <class Choice>
Choice by_bit(unsigned code, std::initializer_list<Choice> choices) {
  for (const Choice choice : choices) {
    if (code == 1) return choice;
    if (code % 2 != 0) break;
    code /= 2;
  }
  return Choice{};
}

Speed active_speed(const PortInfo& port, const PortInfo& capabilities) {
  const bool second_set = (capabilities.capabilities2() & capability::kExtendedSpeeds2) != 0;
  if (second_set && get(port.bytes, kExtendedSpeedActive2) == 1) return Speed::kXdr;
  const unsigned extended = field(port.bytes, IB_PORT_LINK_SPEED_EXT_ACTIVE_F);
  if (capabilities.has(capability::kExtendedSpeeds) && extended != 0) {
    return by_bit(extended, {Speed::kFdr, Speed::kEdr, Speed::kHdr, Speed::kNdr});
  }
  return by_bit(field(port.bytes, IB_PORT_LINK_SPEED_ACTIVE_F), {Speed::kSdr, Speed::kDdr, Speed::kQdr});
}

}  // namespace

std::uint32_t LinkRate::mbps() const { return lanes * kLanes.at(raw(speed)).mbps; }
std::string_view LinkRate::speed_name() const { return kLanes.at(raw(speed)).name; }

LinkRate link_rate(const PortInfo& port, const PortInfo& capabilities) {
  return {.lanes = by_bit(field(port.bytes, IB_PORT_LINK_WIDTH_ACTIVE_F), {1U, 4U, 8U, 12U, 2U}),
          .speed = active_speed(port, capabilities)};
}

}  // namespace weft::mad
