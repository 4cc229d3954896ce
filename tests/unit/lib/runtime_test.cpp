#include <doctest/doctest.h>

#include <filesystem>
#include <thread>

#include "lib/runtime/event_loop.h"
#include "lib/runtime/log.h"
#include "lib/runtime/start_error.h"
#include "lib/runtime/state_store.h"
#include "support/virtual_scheduler.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

struct Folder {
  Folder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "weft-test-XXXXXX";
};

TEST_CASE_FIXTURE(Folder, "a state file is replaced whole, and read back by the next process") {
  const std::string bytes("a\0\r\n\xff", 5);
  StateFolder store(path + "/new/folder");
  CHECK_FALSE(store.read("lids").has_value());
  store.write("lids", std::string(1000, 'x'));
  store.write("lids", bytes);
  CHECK(StateFolder(path + "/new/folder").read("lids") == bytes);
  store.write("lids", "");
  CHECK(store.read("lids") == "");
}

TEST_CASE_FIXTURE(Folder, "a write that fails leaves the old state file") {
  StateFolder store(path);
  store.write("lids", "old");
  std::filesystem::create_directory(store.locate("lids.new"));
  CHECK_THROWS_AS(store.write("lids", "new"), std::system_error);
  CHECK(store.read("lids") == "old");
}

TEST_CASE_FIXTURE(Folder, "a state file that is set aside is kept") {
  StateFolder store(path);
  store.write("lids", "broken");
  store.set_aside("lids");
  CHECK_FALSE(store.read("lids").has_value());
  CHECK(store.read("lids.damaged") == "broken");
}

TEST_CASE_FIXTURE(Folder, "a state folder that can't be made stops the start") {
  StateFolder(path).write("file", "");
  CHECK_THROWS_AS(StateFolder(path + "/file/state"), StartError);
}

TEST_CASE("timers fire by their times, and in the order of their starts when due together") {
  test::VirtualScheduler scheduler;
  std::string fired;
  Timer a(scheduler, [&] { fired += 'a'; });
  Timer b(scheduler, [&] { fired += 'b'; });
  Timer c(scheduler, [&] { fired += 'c'; });
  Timer d(scheduler, [&] { fired += 'd'; });
  a.start(1s);
  b.start(2s);
  a.start(2s);
  b.start_within(5s);
  c.start(9s);
  c.start_within(1s);
  d.start(1s);
  d.stop();
  Timer(scheduler, [&] { fired += 'e'; }).start(1s);
  scheduler.run_for(1min);
  CHECK(fired == "cba");
}

TEST_CASE("a worker works on its own thread, in order, and reports on the loop's") {
  EventLoop loop;
  const auto home = std::this_thread::get_id();
  const auto worker = loop.make_worker();
  std::string worked;
  std::string done;
  for (const char piece : {'a', 'b', 'c'}) {
    worker->run([&, piece] { worked += std::this_thread::get_id() != home ? piece : '!'; },
                [&, piece] {
                  done += std::this_thread::get_id() == home ? piece : '!';
                  if (piece == 'c') loop.stop();
                });
  }
  loop.run();
  CHECK(worked == "abc");
  CHECK(done == "abc");
}

TEST_CASE("a worker that is destroyed reports nothing more") {
  EventLoop loop;
  auto worker = loop.make_worker();
  bool reported = false;
  worker->run(
      [&] {
        loop.post([&] {
          worker.reset();
          loop.post([&] { loop.stop(); });
        });
      },
      [&] { reported = true; });
  loop.run();
  CHECK_FALSE(reported);
}

TEST_CASE("a host's text can't break a log line") {
  CHECK(log::quoted("a\"b\n\x1b") == R"("a\"b\n\x1b")");
  CHECK(log::quoted("\xff").find('\xff') == std::string::npos);
}

}  // namespace
}  // namespace weft
