#include "kernel/client.h"

namespace sim {
namespace {

template <class T>
T argument(ByteView body) {
  if (body.size() < sizeof(T)) throw Error(EINVAL);
  return read_as<T>(body);
}

Bytes to_bytes(const std::string& text) { return {text.begin(), text.end()}; }

}  // namespace

void Client::take_sent(Time now) {
  if (!file_) return;
  Ring& ring = file_->sent();
  for (uint32_t count = std::min(ring.size(), Ring::kCapacity); count > 0; --count) {
    const Record& record = ring.front();
    const size_t length = std::min(record.header.mad_length(), kMadSize);
    host_->mads().send(*file_, record.header, bytes_of(record.mad).first(length), now);
    ring.pop();
  }
}

void Client::answer(Connection::Request request) {
  try {
    carry_out(request);
  } catch (const Error& error) {
    connection_.reply(to_bytes(error.what()), error.code());
  }
}

void Client::close() {
  if (std::exchange(is_closed_, true) || !host_) return;
  const Time now = Clock::now();
  take_sent(now);
  if (file_) host_->mads().unregister_all(*file_);
  file_.reset();
  host_->leave(connection_, now);
}

void Client::carry_out(Connection::Request& request) {
  const Bytes& body = request.body;
  switch (request.call) {
    case Call::kAttach:
      return attach(body);
    case Call::kOpenPort:
      return open_port(request.fds);
    case Call::kRegister:
      return connection_.reply(
          bytes_of(host().mads().register_agent(open_file(), argument<Registration>(body))));
    case Call::kUnregister:
      host().mads().unregister_agent(open_file(), argument<uint32_t>(body));
      return connection_.reply();
    case Call::kSend:
      return send(body);
    case Call::kFetch:
      return connection_.reply(open_file().take_long_message());
    case Call::kTryIssm:
      if (host().is_issm_held()) throw Error(EAGAIN);
      [[fallthrough]];
    case Call::kTakeIssm:
      return host().queue_for_issm(connection_);
    case Call::kStats:
      return connection_.reply(to_bytes(stats_.json()));
  }
  throw Error(EINVAL, "sim-kernel and its library are from different builds");
}

void Client::attach(const Bytes& name) {
  if (host_) throw Error(EINVAL);
  host_ = &hosts_.named({name.begin(), name.end()});
  host_->enter();
  connection_.reply(bytes_of(hosts_.describe(*host_)));
}

void Client::open_port(std::vector<Fd>& fds) {
  if (!host_ || file_ || fds.size() != 2) throw Error(EINVAL);
  file_.emplace(fds[0], std::move(fds[1]));
  connection_.reply();
}

void Client::send(ByteView umad) {
  const auto header = argument<UmadHeader>(umad);
  host().mads().send(open_file(), header, umad.subspan(sizeof header), Clock::now());
  connection_.reply();
}

Host& Client::host() {
  if (!host_) throw Error(EINVAL);
  return *host_;
}

UmadFile& Client::open_file() {
  if (!file_) throw Error(EINVAL);
  return *file_;
}

}  // namespace sim
