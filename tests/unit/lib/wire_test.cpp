#include <doctest/doctest.h>

#include "lib/mad/fields.h"
#include "lib/mad/link_rate.h"
#include "support/dice.h"

namespace weft::mad {
namespace {

template <class Buffer>
Buffer random_bytes(test::Dice& dice) {
  Buffer bytes;
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(dice.next());
  return bytes;
}

bool bit_at(Bytes bytes, unsigned offset) { return (bytes[offset / 8] >> (7 - offset % 8) & 1) != 0; }

TEST_CASE("a field is written and read bit for bit, and its neighbours stay") {
  test::Dice dice(1);
  for (int round = 0; round < 500; ++round) {
    const unsigned offset = dice.below(400);
    const Field place{offset, dice.between(1, 64 - offset % 8)};
    const std::uint64_t value = dice.next();
    const auto before = random_bytes<SmpData>(dice);
    SmpData after = before;
    put(after, place, value);
    unsigned wrong = 0;
    for (unsigned bit = 0; bit < 8 * kSmpDataSize; ++bit) {
      const bool inside = bit >= offset && bit < offset + place.width;
      const bool wanted = inside ? (value >> (offset + place.width - 1 - bit) & 1) != 0 : bit_at(before, bit);
      wrong += bit_at(after, bit) != wanted ? 1 : 0;
    }
    REQUIRE(wrong == 0);
    REQUIRE(get(after, place) == (value & mask_of(place)));
  }
}

TEST_CASE("a header lies where libibmad looks for it") {
  const Header header{.mgmt_class = Class::kAdministration,
                      .class_version = 2,
                      .method = Method::kGetTableResponse,
                      .status = 0x8300,
                      .tid = 0x0102'0304'0506'0708,
                      .attribute = 0x35,
                      .modifier = 0x8000'0007};
  Mad mad{};
  encode_header(header, mad);
  CHECK(field(mad, IB_MAD_BASEVER_F) == 1);
  CHECK(field(mad, IB_MAD_MGMTCLASS_F) == IB_SA_CLASS);
  CHECK(field(mad, IB_MAD_CLASSVER_F) == 2);
  CHECK(field(mad, IB_MAD_METHOD_F) == IB_MAD_METHOD_GET_TABLE);
  CHECK(field(mad, IB_MAD_RESPONSE_F) == 1);
  CHECK(field(mad, IB_MAD_STATUS_F) == header.status);
  CHECK(field64(mad, IB_MAD_TRID_F) == header.tid);
  CHECK(field(mad, IB_MAD_ATTRID_F) == header.attribute);
  CHECK(field(mad, IB_MAD_ATTRMOD_F) == header.modifier);
  Mad again{};
  encode_header(decode_header(mad), again);
  CHECK(again == mad);
}

TEST_CASE("a directed SMP carries its route, and its answer keeps it and sets the direction bit") {
  DirectedPath path;
  while (!path.full()) path.push_back(port_num(path.hops() + 1));
  Mad request{};
  encode_path(path, request);
  encode_header({.mgmt_class = Class::kDirected, .method = Method::kGet, .tid = 9}, request);
  CHECK(field(request, IB_DRSMP_DIRECTION_F) == 0);
  CHECK(field(request, IB_DRSMP_HOPPTR_F) == 0);

  const SmpData data{1, 2, 3};
  Mad answer = smp_answer(request, Method::kGetResponse, status::kInvalidValue, data);
  CHECK(field(answer, IB_DRSMP_DIRECTION_F) == 1);
  CHECK(field(answer, IB_DRSMP_STATUS_F) == status::kInvalidValue);
  CHECK(field(answer, IB_DRSMP_HOPCNT_F) == 63);
  CHECK(field(answer, IB_DRSMP_DRSLID_F) == 0xffff);
  CHECK(field(answer, IB_DRSMP_DRDLID_F) == 0xffff);
  SmpData hops{};
  mad_get_array(answer.data(), 0, IB_DRSMP_PATH_F, hops.data());
  for (unsigned hop = 0; hop < hops.size(); ++hop) REQUIRE(hops[hop] == hop);
  CHECK(decode_header(answer).status == status::kInvalidValue);
  CHECK(decode_header(answer).tid == 9);
  CHECK(smp_data(answer) == data);
}

TEST_CASE("a PortInfo that is sent back commands nothing and keeps every other field") {
  test::Dice dice(2);
  const PortInfo reading{random_bytes<SmpData>(dice)};
  SmpData wanted = reading.bytes;
  for (const MAD_FIELDS name :
       {IB_PORT_STATE_F, IB_PORT_PHYS_STATE_F, IB_PORT_CLIENT_REREG_F, IB_PORT_LINK_WIDTH_ENABLED_F,
        IB_PORT_LINK_SPEED_ENABLED_F, IB_PORT_LINK_SPEED_EXT_ENABLED_F}) {
    set_field(wanted, name, 0);
  }
  set_field(wanted, IB_PORT_LINK_DOWN_DEF_F, 2);
  wanted[56] &= 0xf8;
  CHECK(reading.as_request().bytes == wanted);
}

TEST_CASE("PortInfo's setters write the specification's bytes") {
  PortInfo port;
  port.set_subnet_prefix(0xfe80'0000'0000'0001);
  port.set_lid(Lid{0x1234}, 2);
  port.set_sm(Lid{0x5678}, 3);
  port.set_state(PortState::kArmed);
  port.set_neighbor_mtu(4);
  port.set_operational_vls(3);
  port.set_queue_limits(18, 7);
  port.set_subnet_timeout(18);
  port.set_client_reregister(true);
  port.set_error_thresholds(8);
  SmpData wanted{};
  for (const auto& [index, value] : std::initializer_list<std::pair<int, std::uint8_t>>{{8, 0xfe},
                                                                                        {9, 0x80},
                                                                                        {15, 1},
                                                                                        {16, 0x12},
                                                                                        {17, 0x34},
                                                                                        {18, 0x56},
                                                                                        {19, 0x78},
                                                                                        {32, 3},
                                                                                        {34, 2},
                                                                                        {36, 0x43},
                                                                                        {42, 0xf2},
                                                                                        {43, 0x30},
                                                                                        {51, 0x92},
                                                                                        {53, 0x88}}) {
    wanted.at(index) = value;
  }
  CHECK(port.bytes == wanted);
  CHECK(port.lid() == Lid{0x1234});
  CHECK(port.sm_lid() == Lid{0x5678});
  CHECK(port.state() == PortState::kArmed);
}

TEST_CASE("a device's odd readings are made harmless") {
  PortInfo port;
  set_field(port.bytes, IB_PORT_STATE_F, 5);
  CHECK(port.state() == PortState::kActive);
  set_field(port.bytes, IB_PORT_CAPMASK2_F, 0x20);
  CHECK(port.capabilities2() == 0);

  SwitchInfo info;
  info.set_lft_top(Lid{0xc000});
  CHECK(info.lft_top() == kNoLid);

  SmpData name;
  name.fill(0xff);
  CHECK(decode_description(name) == std::string(64, '\xff'));
  name[3] = 0;
  CHECK(decode_description(name).size() == 3);
}

TEST_CASE("a NodeInfo is plausible only with a type, GUIDs and its local port") {
  NodeInfo info;
  set_field(info.bytes, IB_NODE_TYPE_F, IB_NODE_CA);
  set_field(info.bytes, IB_NODE_NPORTS_F, 2);
  set_field64(info.bytes, IB_NODE_GUID_F, 10);
  info.set_port(PortNum{2}, Guid{12});
  REQUIRE(info.plausible());
  SUBCASE("type") { set_field(info.bytes, IB_NODE_TYPE_F, 4); }
  SUBCASE("node GUID") { set_field64(info.bytes, IB_NODE_GUID_F, 0); }
  SUBCASE("port GUID") { info.set_port(PortNum{2}, kNoGuid); }
  SUBCASE("port 0 of a CA") { info.set_port(PortNum{0}, Guid{12}); }
  SUBCASE("a port beyond the last") { info.set_port(PortNum{3}, Guid{12}); }
  SUBCASE("255 ports") { set_field(info.bytes, IB_NODE_NPORTS_F, 255); }
  CHECK_FALSE(info.plausible());
}

TEST_CASE("SMInfo and Notice have the specification's layout") {
  const SmpData bytes = SmInfo{Guid{0x0102}, 1, 0x0304, 14, SmState::kStandby}.encode();
  CHECK(bytes == SmpData{0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 3, 4, 0xe2});
  CHECK(SmInfo::decode(bytes).encode() == bytes);

  const Notice notice = Notice::decode({0x81, 0, 0, 2, 0, 128, 1, 2});
  CHECK(notice.generic);
  CHECK(notice.number == trap::kLinkStateChange);
  CHECK(notice.issuer == Lid{0x0102});
}

TEST_CASE("a link's rate follows from the fields that its capabilities make valid") {
  struct Case {
    unsigned width, speed, extended, byte56, mask, mask2;
    std::string_view name;
    std::uint32_t mbps;
  };
  constexpr unsigned kExtended = capability::kExtendedSpeeds;
  constexpr unsigned kBoth = kExtended | capability::kMask2;
  for (const Case& each : std::initializer_list<Case>{
           {1, 1, 0, 0, 0, 0, "SDR", 2'500},
           {8, 2, 0, 0, 0, 0, "DDR", 60'000},
           {4, 4, 0, 0, kExtended, 0, "QDR", 80'000},
           {2, 4, 2, 0, 0, 0, "QDR", 40'000},
           {2, 4, 1, 0, kExtended, 0, "FDR", 56'000},
           {2, 4, 2, 0, kExtended, 0, "EDR", 100'000},
           {16, 4, 4, 0, kBoth, 0x30, "HDR", 100'000},
           {2, 4, 8, 0, kBoth, 0x430, "NDR", 400'000},
           {2, 4, 8, 0x20, kBoth, 0x430, "NDR", 400'000},
           {2, 4, 8, 0x20, kBoth, 0x1c30, "XDR", 800'000},
           {2, 3, 0, 0, 0, 0, "unknown", 0},
           {0, 1, 0, 0, 0, 0, "SDR", 0},
       }) {
    PortInfo port;
    set_field(port.bytes, IB_PORT_LINK_WIDTH_ACTIVE_F, each.width);
    set_field(port.bytes, IB_PORT_LINK_SPEED_ACTIVE_F, each.speed);
    set_field(port.bytes, IB_PORT_LINK_SPEED_EXT_ACTIVE_F, each.extended);
    port.bytes[56] = static_cast<std::uint8_t>(each.byte56);
    PortInfo port0;
    set_field(port0.bytes, IB_PORT_CAPMASK_F, each.mask);
    set_field(port0.bytes, IB_PORT_CAPMASK2_F, each.mask2);
    CHECK(link_rate(port, port0).speed_name() == each.name);
    CHECK(link_rate(port, port0).mbps() == each.mbps);
  }
}

}  // namespace
}  // namespace weft::mad
