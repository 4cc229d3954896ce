#include <doctest/doctest.h>

#include "perf/pod.h"

namespace weft::test {
namespace {

using enum fabric::Counter;
using doctest::Approx;

constexpr std::uint64_t kFull32 = 0xffff'ffff;

TEST_CASE_FIXTURE(PerfPod, "each counter is read from its own place, for each mix of capabilities") {
  std::size_t present = 0;
  SUBCASE("none") {
    host.spec.pma_capabilities = 0;
    present = 16;
  }
  SUBCASE("XmitWait") {
    host.spec.pma_capabilities = pma::kXmitWait;
    present = 17;
  }
  SUBCASE("extended, without unicast and multicast") {
    host.spec.pma_capabilities = pma::kExtendedWithoutCasts;
    present = 16;
  }
  SUBCASE("extended") { present = 21; }
  SUBCASE("extended errors") {
    host.spec.pma_capabilities2 = pma::kExtendedErrors;
    present = 21;
  }
  for (std::size_t i = 0; i < fabric::kCounterCount; ++i)
    port.counters.at(i) = i < raw(kXmitBytes) ? i + 1 : 4 * i;
  serve();
  CHECK(sample(port).present.count() == present);
  for (std::size_t i = 0; i < fabric::kCounterCount; ++i) {
    CHECK(sample(port).values.at(i) == (sample(port).present[i] ? port.counters.at(i) : 0));
  }
  const bool extended = (host.spec.pma_capabilities & (pma::kExtended | pma::kExtendedWithoutCasts)) != 0;
  CHECK(asked(host, kPortCountersExtended) == (extended ? 1 : 0));
}

TEST_CASE_FIXTURE(PerfPod, "the 64-bit form of a counter wins") {
  host.spec.pma_capabilities2 = pma::kExtendedErrors;
  for (DevicePort* end : {&port, port.peer}) {
    end->counter(kXmitBytes) = 1ULL << 50;
    end->counter(kSymbolErrors) = 70'000;
  }
  serve();
  CHECK(value(port, kXmitBytes) == 1ULL << 50);
  CHECK(value(port, kSymbolErrors) == 70'000);
  CHECK(value(*port.peer, kSymbolErrors) == 65'535);
}

TEST_CASE_FIXTURE(PerfPod, "a rate is the growth each second, from the second sample on") {
  port.counter(kRcvBytes) = 4000;
  serve();
  CHECK(sample(port).has_rate.none());
  port.counter(kRcvBytes) += 1'000'000;
  next_pass();
  CHECK(rate(port, kRcvBytes) == Approx(100'000).epsilon(0.001));
  CHECK(rate(port, kSymbolErrors) == 0);
}

TEST_CASE_FIXTURE(PerfPod, "a counter that fell has no rate, and then goes on from there") {
  port.counter(kRcvErrors) = 100;
  serve();
  port.counter(kRcvErrors) = 7;
  next_pass();
  CHECK(value(port, kRcvErrors) == 7);
  CHECK(rate(port, kRcvErrors) == -1);
  port.counter(kRcvErrors) = 27;
  next_pass();
  CHECK(rate(port, kRcvErrors) == Approx(2).epsilon(0.001));
}

TEST_CASE_FIXTURE(PerfPod, "a counter that is stuck at its ceiling has no rate, and is not cleared") {
  host.spec.pma_capabilities = 0;
  serve();
  for (int pass = 0; pass < 2; ++pass) {
    port.counter(kXmitBytes) += 1ULL << 40;
    port.counter(kLinkDowned) += 300;
    next_pass();
    CHECK(value(port, kXmitBytes) == 4 * kFull32);
    CHECK(rate(port, kXmitBytes) == -1);
    CHECK(rate(port, kLinkDowned) == -1);
  }
  CHECK(world.fabric.network.count({.method = mad::Method::kSet}) == 0);
}

TEST_CASE_FIXTURE(PerfPod, "no rate is made from the narrow form of a counter and its wide form") {
  host.spec.pma_capabilities = 0;
  port.counter(kXmitPackets) = 1ULL << 40;
  port.cleared.at(raw(kXmitPackets)) = (1ULL << 40) - 5;
  serve();
  CHECK(value(port, kXmitPackets) == 5);
  host.muted = true;
  next_pass();
  host.muted = false;
  host.spec.pma_capabilities = pma::kExtended;
  next_pass();
  CHECK(value(port, kXmitPackets) == 1ULL << 40);
  CHECK(rate(port, kXmitPackets) == -1);
}

TEST_CASE_FIXTURE(PerfPod, "a node that lacks an optional attribute gives its narrow counters") {
  std::uint16_t lacking = 0;
  SUBCASE("ClassPortInfo") { lacking = kClassPortInfo; }
  SUBCASE("the extended counters that it claims") { lacking = kPortCountersExtended; }
  world.fabric.network.filter = [&](const Arrival& arrival, Fate& fate) {
    if (arrival.header.attribute == lacking) fate.refuse = mad::status::kUnsupportedAttribute;
  };
  port.counter(kXmitPackets) = 1ULL << 40;
  serve();
  next_pass();
  CHECK(value(port, kXmitPackets) == kFull32);
  CHECK(asked(host, lacking) == 1);
  CHECK(reasons() == "");
}

}  // namespace
}  // namespace weft::test
