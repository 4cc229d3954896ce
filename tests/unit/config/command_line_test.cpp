#include "lib/config/command_line.h"

#include "config/load.h"

namespace weft::test {
namespace {

Config parse(std::vector<std::string> words) {
  words.insert(words.begin(), "weft-sm");
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  return read_command_line("sm", static_cast<int>(argv.size()), argv.data()).value();
}

std::string refused(const std::vector<std::string>& words) {
  return refusal_of([&] { parse(words); });
}

TEST_CASE("the last --set of a key wins, and a value may hold =") {
  const Config config = parse({"--set", "sm.priority=1", "--set", "state_dir=/a=b,c", "--set=sm.priority=2"});
  CHECK(config.sm.priority == 2);
  CHECK(config.state_dir == "/a=b,c");
}

TEST_CASE("--set can override a key for one host") {
  CHECK(parse({"--set", "nodes." + host_name() + ".sm.priority=7", "--set", "sm.priority=1"}).sm.priority ==
        7);
  CHECK(parse({"--set", "nodes.not-" + host_name() + ".sm.priority=7"}).sm.priority == 0);
}

TEST_CASE("a bad flag, key or value on the command line is refused") {
  check_mentions(refused({"--set", "sm.priorty=1"}), {"--set", "sm.priorty", "is sm.priority"});
  check_mentions(refused({"--set", "sm.priority=99"}), {"--set", "0 to 15"});
  check_mentions(refused({"--set", "sm.priority"}), {"KEY=VALUE"});
  check_mentions(refused({"--priority"}), {"--priority", "weft-sm --help"});
  check_mentions(refused({"--config", ""}), {"can't read"});
}

}  // namespace
}  // namespace weft::test
