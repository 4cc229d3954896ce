// Measures round trips per second to the nearest switch, under sim-exec or ibsim-run.

#include <infiniband/umad.h>

#include <chrono>
#include <cstdio>

#include "common/port_memory.h"

namespace sim {
namespace {

constexpr int kTimeoutMs = 5000;

class Asker {
 public:
  Asker() : fd_(umad_open_port(nullptr, 0)) {
    if (fd_ >= 0) agent_ = umad_register(fd_, kClassDirectedSmp, 1, 0, nullptr);
    if (agent_ < 0) throw Error(ENODEV, "cannot open a port; run this through scripts/sim-exec");
  }
  ~Asker() { umad_close_port(fd_); }

  void ask(uint32_t tid) {
    Mad mad = Mad::smp_get(kClassDirectedSmp, kPortInfo);
    mad.tid_low = tid;
    mad.hop_count = mad.path[1] = 1;
    buffer_ = {};
    std::memcpy(umad_get_mad(&buffer_), &mad, sizeof mad);
    umad_set_addr(&buffer_, kPermissiveLid, 0, 0, 0);
    if (umad_send(fd_, agent_, &buffer_, kMadSize, kTimeoutMs, 0) < 0) throw Error(EIO, "cannot send");
  }

  void await_reply() {
    int length = kMadSize;
    if (umad_recv(fd_, &buffer_, &length, kTimeoutMs) < 0 || umad_status(&buffer_) != 0) {
      throw Error(ETIMEDOUT, "a request went unanswered");
    }
  }

 private:
  int fd_;
  int agent_ = -1;
  Record buffer_{};
};

double round_trips_per_second(int count, int window) {
  Asker asker;
  const auto start = std::chrono::steady_clock::now();
  for (int sent = 0, answered = 0; answered < count; ++answered) {
    while (sent < count && sent - answered < window) asker.ask(sent++);
    asker.await_reply();
  }
  return count / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int positive_or_zero(const char* text) {
  char* end = nullptr;
  const long value = std::strtol(text, &end, 10);
  return *end == '\0' && value > 0 && value <= INT32_MAX ? static_cast<int>(value) : 0;
}

}  // namespace
}  // namespace sim

int main(int argc, char** argv) {
  const int count = argc == 3 ? sim::positive_or_zero(argv[1]) : 0;
  const int window = argc == 3 ? sim::positive_or_zero(argv[2]) : 0;
  if (count == 0 || window == 0) {
    std::fputs("usage: sim-rate COUNT WINDOW\n", stderr);
    return 2;
  }
  try {
    std::printf("%.0f round trips/s\n", sim::round_trips_per_second(count, window));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sim-rate: %s\n", error.what());
    return 1;
  }
}
