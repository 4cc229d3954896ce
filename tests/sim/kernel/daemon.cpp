#include "kernel/daemon.h"

#include <sys/signalfd.h>

#include <csignal>

namespace sim {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTidyInterval = 200ms;
// Long enough for ibsim to pass on a program's last packets.
constexpr Duration kSlotLinger = 100ms;
// Long enough that a script's commands share one daemon.
constexpr Duration kDaemonLinger = 600ms;

// How long a program that is slow to read its batch can hold up the packets of others.
constexpr Duration kLongestWaitForBatch = 2ms;

Fd catch_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  return Fd(checked(signalfd(-1, &signals, SFD_CLOEXEC), "signalfd"));
}

pollfd watch(int fd, bool for_writing = false) {
  return {fd, static_cast<short>(for_writing ? POLLIN | POLLOUT : POLLIN)};
}

timespec to_timespec(Duration duration) {
  const std::chrono::nanoseconds span = std::max(duration, Duration::zero());
  return {span / 1s, (span % 1s).count()};
}

bool has_hung_up(int fd) {
  pollfd state{fd, 0};
  return poll(&state, 1, 0) > 0;
}

}  // namespace

Daemon::Daemon(Fd listener, Lifetime lifetime)
    : listener_(std::move(listener)), lifetime_(lifetime), signals_(catch_stop_signals()) {}

void Daemon::run() {
  while (!is_done_) {
    const Time now = Clock::now();
    if (now >= next_tidy_) tidy(now);
    move_packets(now);
    if (!is_done_) wait(now);
    clients_.remove_if([](const Client& client) { return client.is_closed(); });
  }
  for (Client& client : clients_) client.close();
}

void Daemon::move_packets(Time now) {
  for (Client& client : clients_) client.take_sent(now);
  for (Host& host : hosts_) {
    Slot& slot = host.slot();
    flush(slot, now);  // First, since ibsim may be about to run dry.
    slot.receive();
    for (Packet& packet : slot.inbox()) host.mads().receive(packet, now);
    stats_.packets_in += slot.inbox().size();
    slot.inbox().clear();
    host.mads().expire(now);
    flush(slot, now);
  }
  for (Client& client : clients_) {
    if (UmadFile* file = client.file()) file->publish();
  }
}

void Daemon::flush(Slot& slot, Time now) {
  const size_t count = slot.flush();
  stats_.packets_out += count;
  if (count != 0) stats_.last_packet_out = now;
}

// Waking us for each reply would cost ibsim more than the reply does. So while a program works through
// one batch we leave ibsim unwatched to fill the next, and the two halves of a window take turns.
void Daemon::wait(Time now) {
  Time wake_at = next_tidy_;
  for (Host& host : hosts_) wake_at = std::min(wake_at, host.mads().next_deadline());
  bool awaits_batch = false;
  for (Client& client : clients_) {
    UmadFile* file = client.file();
    if (!file) continue;
    const bool is_reading = file->is_reading_batch();
    awaits_batch |= is_reading;
    if (!file->prepare_to_sleep(is_reading ? DaemonState::kAwaitsBatch : DaemonState::kAsleep)) wake_at = now;
  }
  if (awaits_batch) wake_at = std::min(wake_at, now + kLongestWaitForBatch);

  list_fds(!awaits_batch);
  const timespec timeout = to_timespec(wake_at - now);
  ppoll(fds_.data(), fds_.size(), &timeout, nullptr);
  handle_events();
}

void Daemon::list_fds(bool with_slots) {
  fds_.assign({watch(signals_.get()), watch(listener_.get())});
  for (Client& client : clients_) {
    fds_.push_back(watch(client.connection().fd(), client.connection().has_unsent()));
    fds_.push_back(watch(client.file() ? client.file()->fd() : -1));
  }
  if (!with_slots) return;
  for (Host& host : hosts_) fds_.push_back(watch(host.slot().fd(), host.slot().has_unsent()));
}

// Walks the fds in the order of list_fds().
void Daemon::handle_events() {
  auto state = fds_.begin();
  const auto next_is_ready = [&] { return (state++)->revents != 0; };
  if (next_is_ready()) is_done_ = true;
  const bool has_new_client = next_is_ready();
  for (Client& client : clients_) {
    const bool has_called = next_is_ready();
    const bool has_woken_us = next_is_ready();
    if (UmadFile* file = client.file()) {
      file->stay_awake();
      if (has_woken_us && !file->read_wakeups()) client.close();
    }
    if (has_called && !client.is_closed()) serve(client);
  }
  if (has_new_client) accept_clients();
}

void Daemon::serve(Client& client) {
  if (!client.connection().transfer()) return client.close();
  std::optional<Connection::Request> request = client.connection().take_request();
  if (!request) return;
  // Linux would have seen at once to all that programs did before this call.
  for (Client& other : clients_) other.take_sent(Clock::now());
  if (request->call != Call::kSend && request->call != Call::kFetch) close_hung_up_clients();
  if (!client.is_closed()) client.answer(std::move(*request));
}

void Daemon::close_hung_up_clients() {
  for (Client& client : clients_) {
    if (has_hung_up(client.connection().fd()) || (client.file() && has_hung_up(client.file()->fd()))) {
      client.close();
    }
  }
}

void Daemon::accept_clients() {
  // A new ibsim of the same name needs a new daemon, which the program starts when we hang up.
  if (!ibsim_.is_running()) is_done_ = true;
  while (Fd socket{accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)}) {
    clients_.emplace_back(std::move(socket), hosts_, stats_);
  }
  last_used_ = Clock::now();
}

void Daemon::tidy(Time now) {
  next_tidy_ = now + kTidyInterval;
  if (!clients_.empty() || lifetime_ == Lifetime::kWhileIbsimRuns) last_used_ = now;
  is_done_ = !ibsim_.is_running() || now - last_used_ >= kDaemonLinger;
  if (is_done_) return;
  hosts_.release_unused_since(now - kSlotLinger);
  for (Host& host : hosts_) host.mads().forget_old(now);
}

}  // namespace sim
