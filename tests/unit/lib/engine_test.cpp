#include "lib/mad/engine.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <utility>

#include "support/dice.h"
#include "support/virtual_scheduler.h"

namespace weft::mad {
namespace {

using namespace std::chrono_literals;

/// A port that does nothing by itself, not even time a request out.
class ManualPort final : public Port {
 public:
  [[nodiscard]] Guid guid() const override { return Guid{1}; }
  [[nodiscard]] std::optional<std::uint16_t> default_pkey_index() const override { return 0; }
  bool send(const Address& /*to*/, Bytes mad, SendOptions options) override {
    waits.push_back(options.timeout);
    if (working) std::ranges::copy(mad, pending.emplace_back().begin());
    return working;
  }
  void set_receiver(Receiver new_receiver) override { receiver = std::move(new_receiver); }

  std::deque<Mad> pending;
  std::vector<Duration> waits;
  bool working = true;
  Receiver receiver;
};

struct Rig {
  /// Requests are told apart by their modifiers, which count from 0.
  void submit(unsigned node, bool urgent = false) {
    const unsigned number = submitted++;
    engine.submit(
        {.attribute = attribute::kPortInfo, .modifier = number, .node = Guid{node}, .urgent = urgent},
        [this, number](const Reply& reply) { REQUIRE(replies.emplace(number, reply).second); });
  }
  void submit_to_many_nodes(unsigned count) {
    for (unsigned node = 1; node <= count; ++node) submit(node);
  }
  Mad take() {
    REQUIRE_FALSE(port.pending.empty());
    const Mad oldest = port.pending.front();
    port.pending.pop_front();
    return oldest;
  }
  void answer(const Mad& request, std::uint16_t status = 0) {
    scheduler.run_for(1us);
    port.receiver({.bytes = smp_answer(request, Method::kGetResponse, status, {})});
  }
  void answer_oldest(unsigned count) {
    while (count-- > 0) answer(take());
  }
  void time_out(const Mad& request) {
    scheduler.run_for(1us);
    port.receiver({.bytes = Bytes(request).first(kHeaderSize), .timed_out = true});
  }
  std::vector<unsigned> pending_numbers() {
    std::vector<unsigned> numbers;
    numbers.reserve(port.pending.size());
    for (const Mad& mad : port.pending) numbers.push_back(decode_header(mad).modifier);
    return numbers;
  }

  test::VirtualScheduler scheduler;
  ManualPort port;
  Engine engine{scheduler, port, {.max_outstanding = 32, .max_per_node = 2, .timeout = 200ms, .retries = 3}};
  unsigned submitted = 0;
  std::map<unsigned, Reply> replies;
};

TEST_CASE_FIXTURE(Rig, "the window starts at four, grows with each reply, and stops at its bound") {
  submit_to_many_nodes(200);
  CHECK(port.pending.size() == 4);
  answer_oldest(4);
  CHECK(port.pending.size() == 8);
  answer_oldest(100);
  CHECK(port.pending.size() == 32);
}

TEST_CASE_FIXTURE(Rig, "a burst of losses halves the window once, and then it grows slowly") {
  submit_to_many_nodes(200);
  answer_oldest(28);
  for (int i = 0; i < 5; ++i) time_out(take());
  CHECK(engine.window() == 16);
  answer_oldest(15);
  CHECK(engine.window() == 16);
  answer_oldest(1);
  CHECK(engine.window() == 17);
}

TEST_CASE_FIXTURE(Rig, "a ceiling holds whatever the window") {
  engine.set_ceiling(6);
  submit_to_many_nodes(100);
  answer_oldest(40);
  CHECK(port.pending.size() == 6);
  engine.set_ceiling(1000);
  CHECK(port.pending.size() == 32);
}

TEST_CASE_FIXTURE(Rig, "a node gets only a few requests at a time, in order, and urgent ones first") {
  for (int i = 0; i < 4; ++i) submit(1);
  submit(2);
  submit(1, true);
  CHECK(pending_numbers() == std::vector<unsigned>{0, 1, 4});
  answer_oldest(2);
  CHECK(pending_numbers() == std::vector<unsigned>{4, 5, 2});
}

TEST_CASE_FIXTURE(Rig, "silent nodes leave the window to the others") {
  submit_to_many_nodes(8);
  for (int i = 0; i < 4; ++i) time_out(take());
  CHECK(pending_numbers() == std::vector<unsigned>{0, 4, 1, 5, 2, 6, 3, 7});
}

TEST_CASE_FIXTURE(Rig, "urgent requests to dead nodes do not starve a living one") {
  engine.set_ceiling(4);
  for (unsigned i = 0; i < 400; ++i) submit(1 + i % 4, true);
  SUBCASE("urgent") { submit(9, true); }
  SUBCASE("not urgent") { submit(9); }
  for (int attempt = 0; attempt < 500 && !replies.contains(400); ++attempt) {
    const Mad request = take();
    decode_header(request).modifier == 400 ? answer(request) : time_out(request);
  }
  CHECK(replies.contains(400));
  CHECK(replies.size() < 20);
}

TEST_CASE_FIXTURE(Rig, "an urgent request does not wait for background work on silent nodes") {
  submit_to_many_nodes(100);
  scheduler.run_for(2s);
  port.pending.clear();
  submit(200, true);
  CHECK(pending_numbers() == std::vector<unsigned>{100});
}

TEST_CASE_FIXTURE(Rig, "a request is repeated under a new TID, and the first answer to either counts") {
  const Time sent_at = scheduler.now();
  submit(1);
  scheduler.run_for(200ms);
  const Time resent_at = scheduler.now();
  Mad answered = take();
  Mad other = take();
  CHECK(decode_header(answered).tid != decode_header(other).tid);
  Time earliest = sent_at;
  SUBCASE("the agent is slow") { CHECK(port.waits.front() == 800ms); }
  SUBCASE("the first was lost") {
    std::swap(answered, other);
    earliest = resent_at;
  }
  answer(answered, status::kInvalidValue);
  answer(other);
  CHECK(engine.counts().dropped == 1);
  CHECK(replies.at(0).result == Result::kRefused);
  CHECK(replies.at(0).status == status::kInvalidValue);
  CHECK(replies.at(0).repeated);
  CHECK(replies.at(0).sent_at == earliest);
}

TEST_CASE_FIXTURE(Rig, "a request ends by the engine's own deadlines when the port says nothing") {
  SUBCASE("it takes the MADs") {}
  SUBCASE("it refuses them") { port.working = false; }
  submit(1);
  scheduler.run_for(4 * 200ms);
  CHECK(replies.empty());
  scheduler.run_for(4 * 100ms);
  CHECK(replies.at(0).result == Result::kTimedOut);
  CHECK((port.working ? engine.counts().sent : engine.counts().send_failures) == 4);
}

TEST_CASE_FIXTURE(Rig, "a busy agent is given time, and is given up in the end") {
  submit(1);
  for (int attempt = 0; attempt < 4; ++attempt) {
    CHECK(replies.empty());
    answer(take(), status::kBusy);
    CHECK(port.pending.empty());
    scheduler.run_for(200ms);
  }
  CHECK(replies.at(0).status == status::kBusy);
}

TEST_CASE_FIXTURE(Rig, "a malformed or unexpected MAD is counted and dropped, and its request goes on") {
  submit(1);
  const Mad request = take();
  const Mad good = smp_answer(request, Method::kGetResponse, 0, {});
  std::vector<std::uint8_t> bad(good.begin(), good.end());
  SUBCASE("empty") { bad.clear(); }
  SUBCASE("half a header") { bad.resize(12); }
  SUBCASE("cut short") { bad.resize(255); }
  SUBCASE("base version") { bad[0] = 2; }
  SUBCASE("class") { bad[1] = raw(Class::kPerformance); }
  SUBCASE("method") { bad[3] = raw(Method::kGetTableResponse); }
  SUBCASE("transaction") { ++bad[15]; }
  SUBCASE("attribute") { ++bad[17]; }
  SUBCASE("a request that nobody serves") { bad[3] = raw(Method::kGet); }
  port.receiver({.bytes = bad});
  CHECK(engine.counts().dropped == 1);
  CHECK(replies.empty());
  answer(request);
  CHECK(replies.at(0).ok());
}

TEST_CASE_FIXTURE(Rig, "requests from others go to the server, but our own that timed out do not") {
  unsigned served = 0;
  engine.serve([&](const Header& header, const Incoming&) {
    ++served;
    return header.method == Method::kGet;
  });
  Mad mad{};
  for (const Method method : {Method::kGet, Method::kDelete}) {
    encode_header({.mgmt_class = Class::kAdministration, .method = method}, mad);
    port.receiver({.bytes = mad});
    time_out(mad);
  }
  CHECK(served == 2);
  CHECK(engine.counts().dropped == 1);
}

TEST_CASE_FIXTURE(Rig, "revise cancels, reroutes and resends both waiting requests and those in flight") {
  for (int i = 0; i < 4; ++i) submit(1);
  const Mad cancelled = take();
  take();
  engine.revise([](Request& request) {
    request.route = DirectedPath().via(PortNum{7});
    return request.modifier % 2 == 0 ? Engine::Revision::kCancel : Engine::Revision::kResend;
  });
  CHECK(replies.at(0).result == Result::kCancelled);
  CHECK(replies.at(2).result == Result::kCancelled);
  CHECK(pending_numbers() == std::vector<unsigned>{1, 3});
  for (const Mad& mad : port.pending) CHECK(mad[129] == 7);
  answer(cancelled);
  answer_oldest(2);
  CHECK(replies.at(1).repeated);
  CHECK_FALSE(replies.at(3).repeated);
}

TEST_CASE_FIXTURE(Rig, "under any mix of events each request ends exactly once") {
  test::Dice dice(3);
  bool busy = false;
  engine.watch_activity([&](bool now_busy) { REQUIRE(std::exchange(busy, now_busy) != now_busy); });
  const auto cancel_some = [&](Request&) {
    return dice.chance(0.2) ? Engine::Revision::kCancel : Engine::Revision::kKeep;
  };
  for (int step = 0; step < 5000; ++step) {
    const unsigned event = dice.below(100);
    if (event < 40) {
      submit(dice.between(1, 30), dice.chance(0.1));
    } else if (event < 42) {
      engine.revise(cancel_some);
    } else if (!port.pending.empty()) {
      std::swap(port.pending.front(), dice.pick(port.pending));
      event < 85 ? answer(take()) : time_out(take());
    }
    REQUIRE(busy == (replies.size() < submitted));
  }
  while (!port.pending.empty()) answer(take());
  CHECK(replies.size() == submitted);
  CHECK_FALSE(busy);
}

}  // namespace
}  // namespace weft::mad
