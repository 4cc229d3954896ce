#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <span>

#include "lib/runtime/log.h"
#include "simulation/trial.h"

namespace {

struct Options {
  std::uint64_t seeds = 0;
  std::uint64_t first = 1;
  weft::test::TrialOptions trial;
};

bool parse(std::span<char*> words, Options& options) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view flag = words[i];
    if (flag == "--verbose" || flag == "--hasty-recabling") {
      (flag == "--verbose" ? options.trial.verbose : options.trial.hasty_recabling) = true;
      continue;
    }
    if ((flag != "--seeds" && flag != "--first") || ++i == words.size()) return false;
    const std::string_view number = words[i];
    std::uint64_t& value = flag == "--seeds" ? options.seeds : options.first;
    const auto [end, error] = std::from_chars(number.begin(), number.end(), value);
    if (error != std::errc() || end != number.end() || value == 0) return false;
  }
  if (options.seeds == 0) options.seeds = options.trial.verbose ? 1 : 1000;
  return true;
}

/// In a process of its own, so that a crash or a hang also names its seed.
bool passes(std::uint64_t seed, weft::test::TrialOptions options) {
  constexpr unsigned kHungAfterSeconds = 60;
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kHungAfterSeconds);
    const std::string failure = weft::test::run_trial(seed, options);
    if (!failure.empty()) fmt::print("seed {}: {}\n", seed, failure);
    std::fflush(stdout);
    _exit(failure.empty() ? 0 : 1);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    std::perror("weft-simulation");
    return false;
  }
  if (WIFSIGNALED(status)) fmt::print("seed {}: ended by signal {}\n", seed, WTERMSIG(status));
  return status == 0;
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  if (!parse(std::span(argv, argc).subspan(1), options)) {
    std::fputs("usage: weft-simulation [--seeds N] [--first SEED] [--verbose] [--hasty-recabling]\n", stderr);
    return 2;
  }
  if (options.trial.verbose) weft::log::start("weft", weft::log::Level::kDebug);
  std::uint64_t failed = 0;
  for (std::uint64_t i = 0; i < options.seeds; ++i)
    failed += passes(options.first + i, options.trial) ? 0 : 1;
  std::printf("%lu of %lu seeds failed\n", failed, options.seeds);
  if (failed > 0) std::puts("To see one: weft-simulation --first SEED --verbose");
  return failed == 0 ? 0 : 1;
}
