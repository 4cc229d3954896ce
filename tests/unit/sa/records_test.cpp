#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <tuple>

#include "sa/fixture.h"

namespace weft::sa::test {
namespace {

using mad::Method;
using Column = std::vector<std::uint64_t>;

TEST_CASE("a Get is answered by one MAD, in the same transaction, without the key or RMPP") {
  const Reply reply =
      ask(TwoSwitches(), get(kNodeRecord).with(0, 0, 2, 11).header(36, 8, 1).header(24, 4, 0x01010600));
  CHECK(reply.mad.size() == 256);
  CHECK(reply.header(0, 6) == 0x0103'0281'0000);
  CHECK(reply.header(8, 8) == 0xabcd'0000'1234);
  CHECK(reply.header(16, 2) == kNodeRecord);
  CHECK(Buffer(reply.mad.begin() + 24, reply.mad.begin() + 44) == Buffer(20));
}

TEST_CASE("a table is an RMPP message of exactly its padded records, even of one or none") {
  const TwoSwitches plant;
  const std::vector<std::tuple<Request, std::size_t, std::size_t>> cases{
      {get_table(kNodeRecord), 5, 112},
      {get_table(kPortInfoRecord).with(0, 0, 2, 11), 1, 72},
      {get_table(kPathRecord).from_lid(11), 5, 64},
      {get_table(kNodeRecord).with(0, 0, 2, 0xffff), 0, 0}};
  for (const auto& [request, count, stride] : cases) {
    const Reply reply = ask(plant, request);
    CHECK(reply.header(3, 3) == 0x92'0000);
    CHECK(reply.header(24, 3) == 0x01'01'01);
    CHECK(reply.header(44, 2) == stride / 8);
    CHECK(reply.mad.size() == 56 + count * stride);
  }
}

TEST_CASE("a Get needs exactly one match") {
  const TwoSwitches plant;
  CHECK(ask(plant, get(kNodeRecord).with(0, 0, 2, 99)).status() == 0x0300);
  CHECK(ask(plant, get(kNodeRecord)).status() == 0x0400);
  CHECK(ask(plant, get(kNodeRecord)).at(0, 8) == 0);
}

TEST_CASE("what is not served gets the status that says so") {
  const TwoSwitches plant;
  constexpr std::uint16_t kMcMemberRecord = 0x38;
  const auto outcome = [&](const Request& request) { return ask(plant, request).header(3, 3); };
  CHECK(outcome(get(kMcMemberRecord)) == 0x81'000c);
  CHECK(outcome(get_table(mad::attribute::kClassPortInfo)) == 0x92'000c);
  CHECK(outcome({Method::kSet, kMcMemberRecord}) == 0x81'000c);
  CHECK(outcome({Method::kDelete, kNodeRecord}) == 0x95'000c);
  CHECK(outcome({Method::kGetMulti, 0x3a}) == 0x94'000c);
  CHECK(outcome({Method{0x13}, kPathRecord}) == 0x93'0008);
  CHECK(outcome(get(kNodeRecord).header(2, 1, 1)) == 0x81'0004);
}

TEST_CASE("a query that is cut short, or of another class, gets no reply") {
  const TwoSwitches plant;
  Request cut = get(kNodeRecord).with(0, 0, 2, 11);
  cut.mad.resize(56 + 107);
  for (const Request& request : {cut, get(kNodeRecord).header(1, 1, 4), Request(Method::kTrap, 2)}) {
    CHECK(ask(plant, request).mad.empty());
  }
}

TEST_CASE("ClassPortInfo claims no multicast, multipath, QoS or optional record") {
  const Reply reply = ask(Plant(), get(mad::attribute::kClassPortInfo));
  CHECK(reply.at(0, 4) == 0x0102'2000);
  CHECK((reply.at(4, 4) >> 5) == 0x2a4c0);
}

TEST_CASE("a NodeRecord is that of one port, with the node's description") {
  TwoSwitches plant;
  const fabric::PortRef second = plant.port(11, 2);
  mad::PortInfo info;
  info.set_lid(Lid{30}, 0);
  plant.snapshot.topology.set_port(second, Guid{0x77}, info, {});
  plant.snapshot.topology.set_name(*second.node, std::string(64, '\xff'));
  const Request by_node = get_table(kNodeRecord).with(7, 16, 8, raw(Plant::node_guid(11)));
  CHECK(ask(plant, by_node).count() == 1);

  plant.snapshot.topology.link(second, plant.port(2, 2));
  const Reply reply = ask(plant, by_node);
  CHECK(reply.column(0, 2) == Column{11, 30});
  CHECK(reply.column(24, 8) == Column{raw(Plant::port_guid(11)), 0x77});
  CHECK(reply.column(40, 4) == Column{0x01'0002c9, 0x02'0002c9});
  CHECK(reply.at(104, 8) == 0xffff'ffff'0000'0000);
}

TEST_CASE("NodeRecords are chosen by every component that is named") {
  const TwoSwitches plant;
  const auto lids = [&](const Request& request) { return ask(plant, request).column(0, 2); };
  CHECK(lids(get_table(kNodeRecord).with(4, 6, 1, 2)) == Column{1, 2});
  CHECK(lids(get_table(kNodeRecord).with(8, 24, 8, raw(Plant::port_guid(21)))) == Column{21});
  CHECK(lids(get_table(kNodeRecord).with(14, 44, 6, 0x686f'7374'3132)) == Column{12});
  CHECK(lids(get_table(kNodeRecord).with(14, 44, 4, 0x686f'7374)).empty());
  CHECK(lids(get_table(kNodeRecord).with(0, 0, 2, 11).with(8, 24, 8, raw(Plant::port_guid(21)))).empty());
}

TEST_CASE("a switch's LID gives the PortInfoRecords of all its ports") {
  const TwoSwitches plant;
  const Request of_switch = get_table(kPortInfoRecord).with(0, 0, 2, 2);
  CHECK(ask(plant, of_switch).column(2, 1) == Column{0, 1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(ask(plant, Request(of_switch).with(1, 2, 1, 7)).column(0, 3) == Column{0x0002'07});
  CHECK(ask(plant, Request(of_switch).with(15, 36, 1, 4)).column(2, 1) == Column{0, 1, 7, 8});
  CHECK(ask(plant, get_table(kPortInfoRecord).with(5, 20, 2, 21)).column(0, 2) == Column{21});
  CHECK(ask(plant, get_table(kPortInfoRecord)).count() == 21);
}

TEST_CASE("capability masks match by bit only if the modifier says so") {
  TwoSwitches plant;
  plant.set(12, 1, {190, 1}, 1);
  Request is_sm = get_table(kPortInfoRecord).with(7, 24, 4, mad::capability::kIsSm);
  CHECK(ask(plant, is_sm).count() == 0);
  CHECK(ask(plant, is_sm.header(20, 4, 1U << 31)).column(0, 2) == Column{12});
  CHECK(ask(plant, is_sm.with(53, 64, 2, 0x800)).count() == 1);
  CHECK(ask(plant, is_sm.with(53, 64, 2, 0x810)).count() == 0);
}

TEST_CASE("an M_Key is neither shown nor confirmed") {
  TwoSwitches plant;
  plant.set(11, 1, {0, 64}, 0x5ec2e7);
  const Reply reply = ask(plant, get(kPortInfoRecord).with(0, 0, 2, 11).header(36, 8, 1));
  CHECK(reply.status() == 0);
  CHECK(reply.at(4, 8) == 0);
  CHECK(ask(plant, get_table(kPortInfoRecord).with(3, 4, 8, 0x5ec2e7)).count() == 0);
}

TEST_CASE("a fast link shows as QDR to an asker that doesn't claim to know extended speeds") {
  const TwoSwitches plant;
  Request request = get(kPortInfoRecord).with(0, 0, 2, 11);
  CHECK(ask(plant, request).at(39, 1) == 0x44);
  CHECK(ask(plant, request.with(2, 3, 1, 0x80)).at(39, 1) == 0);
}

TEST_CASE("a table of more than 32 MiB is refused") {
  Plant plant;
  constexpr unsigned kFitting = (32 << 20) / (255 * 72);
  for (unsigned lid = 1; lid <= kFitting; ++lid) plant.add_switch(lid, 254);
  CHECK(ask(plant, get_table(kPortInfoRecord)).count() == std::size_t{kFitting} * 255);
  plant.add_switch(kFitting + 1, 254);
  CHECK(ask(plant, get_table(kPortInfoRecord)).status() == 0x0100);
}

TEST_CASE("a record that is sent back as a query, under any mask, finds itself") {
  const TwoSwitches plant;
  std::mt19937_64 random(1);
  for (const std::uint16_t attribute : {kNodeRecord, kPortInfoRecord, kPathRecord}) {
    const Reply all = ask(plant, get_table(attribute));
    const auto stride = static_cast<std::ptrdiff_t>(8 * all.header(44, 2));
    for (int round = 0; round < 200; ++round) {
      const auto record = all.mad.begin() + 56 + stride * static_cast<std::ptrdiff_t>(random() % all.count());
      const std::uint64_t mask = random();
      Request request = get_table(attribute).header(48, 8, mask & random());
      std::copy_n(record, stride, request.mad.begin() + 56);
      const Buffer found = ask(plant, request).mad;
      CHECK(std::search(found.begin() + 56, found.end(), record, record + stride) != found.end());
    }
  }
}

}  // namespace
}  // namespace weft::sa::test
