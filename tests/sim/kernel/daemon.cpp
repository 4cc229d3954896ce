#include "kernel/daemon.h"

#include <sys/prctl.h>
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

// Waking us for each reply would cost ibsim more than the reply does. So while it has a queue to work
// through we nap, for less time than that takes it, and then move a whole batch each way.
constexpr size_t kQueueWorthANap = 8;
constexpr Duration kNapPerPacket = 3us;
constexpr Duration kLongestNap = 200us;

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
    : listener_(std::move(listener)), lifetime_(lifetime), signals_(catch_stop_signals()) {
  prctl(PR_SET_TIMERSLACK, 1000);  // The default of 50 microseconds is longer than a nap.
}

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
    for (Packet& packet : slot.inbox()) host.mads().receive(packet, now);
    stats_.packets_in += slot.inbox().size();
    slot.inbox().clear();
    host.mads().expire(now);
    stats_.packets_out += slot.flush();
  }
  for (Client& client : clients_) {
    if (UmadFile* file = client.file()) file->publish();
  }
}

void Daemon::wait(Time now) {
  const Duration nap = nap_length();
  const bool naps = nap != Duration::zero();
  const timespec timeout = to_timespec(naps ? nap : prepare_to_sleep(now) - now);
  list_fds(!naps);
  ppoll(fds_.data(), fds_.size(), &timeout, nullptr);

  bool has_received = false;
  auto slot_state = fds_.end() - (naps ? 0 : std::distance(hosts_.begin(), hosts_.end()));
  for (Host& host : hosts_) {
    if (naps || (slot_state++)->revents != 0) host.slot().receive();
    has_received |= !host.slot().inbox().empty();
  }
  nap_was_idle_ = naps && !has_received;
  handle_events();
}

Duration Daemon::nap_length() {
  // ibsim is waiting for a core, or is stopped, and naps would become a busy loop.
  if (nap_was_idle_) return {};
  size_t queue = 0;
  for (Host& host : hosts_) queue += host.slot().count_unread();
  return queue < kQueueWorthANap ? Duration::zero() : std::min<Duration>(kNapPerPacket * queue, kLongestNap);
}

Time Daemon::prepare_to_sleep(Time now) {
  Time wake_at = next_tidy_;
  for (Host& host : hosts_) wake_at = std::min(wake_at, host.mads().next_deadline());
  for (Client& client : clients_) {
    if (client.file() && !client.file()->prepare_to_sleep()) wake_at = now;
  }
  return wake_at;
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
