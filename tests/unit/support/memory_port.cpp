#include "support/memory_port.h"

#include <algorithm>

#include "lib/mad/fields.h"
#include "lib/runtime/start_error.h"

namespace weft::test {
namespace {

using mad::Class;
using mad::Method;
using mad::Role;

constexpr std::size_t kSaHeaderSize = 56;

bool is_rmpp(mad::Bytes bytes) {
  return Class{bytes[1]} == Class::kAdministration && bytes.size() >= kSaHeaderSize &&
         (mad::field(bytes, IB_SA_RMPP_FLAGS_F) & 1) != 0;
}

}  // namespace

MemoryPort::MemoryPort(Network& network, DevicePort& port, std::optional<Role> role)
    : network_(network),
      port_(port),
      role_(role),
      agent_(++network.agents_opened_),
      agenda_(network.scheduler_) {
  const bool exclusive = role == Role::kSubnetManager || role == Role::kAdministrator;
  for (const MemoryPort* other : network_.open_ports_) {
    if (exclusive && other->is_on(port) && other->role_ == role) throw StartError(port.label() + " is taken");
  }
  network_.open_ports_.push_back(this);
  if (role_ == Role::kSubnetManager) network_.mark_as_sm(port_, true);
}

MemoryPort::~MemoryPort() {
  network_.open_ports_.remove(this);
  if (role_ == Role::kSubnetManager) network_.mark_as_sm(port_, false);
}

std::optional<std::uint16_t> MemoryPort::default_pkey_index() const {
  const auto found = std::ranges::find(port_.pkeys, mad::kDefaultPKey);
  if (found == port_.pkeys.end()) return std::nullopt;
  return static_cast<std::uint16_t>(found - port_.pkeys.begin());
}

bool MemoryPort::uses(Class mgmt_class) const {
  if (!role_) return true;
  if (role_ == Role::kAdministrator) return mgmt_class == Class::kAdministration;
  if (role_ == Role::kPerformanceClient) return mgmt_class == Class::kPerformance;
  return mgmt_class == Class::kDirected || (role_ == Role::kSubnetManager && mgmt_class == Class::kLidRouted);
}

bool MemoryPort::claims(const mad::Header& header) const {
  if (!uses(header.mgmt_class)) return false;
  const Method method = header.method;
  const bool get_or_set = method == Method::kGet || method == Method::kSet;
  if (role_ == Role::kSubnetManager)
    return header.class_version == 1 && (get_or_set || method == Method::kTrap);
  return role_ == Role::kAdministrator && header.class_version == 2 &&
         (get_or_set || method == Method::kGetTable || method == Method::kGetMulti ||
          method == Method::kDelete);
}

const char* MemoryPort::objection(const mad::Address& to, mad::Bytes bytes) const {
  constexpr std::size_t kShortestWrite = 36;
  if (bytes.size() < kShortestWrite) return "shorter than its headers";
  if (bytes.size() > mad::kMadSize && !is_rmpp(bytes)) return "too long without RMPP's Active flag";
  const mad::Header header = mad::decode_header(bytes);
  if (!uses(header.mgmt_class)) return "a class that the process has not registered";
  const bool is_smp = header.mgmt_class == Class::kDirected || header.mgmt_class == Class::kLidRouted;
  if (is_smp != (to.qp == 0)) return "the wrong QP for its class";
  if (header.mgmt_class != Class::kDirected || is_response(header.method)) return nullptr;
  if (bytes.size() != mad::kMadSize) return "a short SMP";
  const unsigned hops = mad::field(bytes, IB_DRSMP_HOPCNT_F);
  if (hops > mad::kMaxHops || mad::field(bytes, IB_DRSMP_HOPPTR_F) != 0) return "a bad hop count or pointer";
  if (to.lid != kPermissiveLid || mad::field(bytes, IB_DRSMP_DRSLID_F) != raw(kPermissiveLid) ||
      mad::field(bytes, IB_DRSMP_DRDLID_F) != raw(kPermissiveLid)) {
    return "a directed route whose LIDs are not permissive";
  }
  constexpr std::size_t kFirstHop = 129;
  const bool leaves_here = hops == 0 || port_.device->is_switch() || bytes[kFirstHop] == port_.number;
  return leaves_here ? nullptr : "a directed route that starts at another port";
}

bool MemoryPort::send(const mad::Address& to, mad::Bytes bytes, mad::SendOptions options) {
  const auto refuse = [this](const char* why) {
    network_.violations.push_back({Violation::Kind::kBadSend, port_.label() + " sent " + why});
    return false;
  };
  if (const char* why = objection(to, bytes)) return refuse(why);
  std::vector<std::uint8_t> mad(bytes.begin(), bytes.end());
  if (!is_rmpp(bytes)) mad.resize(mad::kMadSize);
  mad::Header header = mad::decode_header(mad);
  if (!is_response(header.method) && header.method != Method::kTrapRepress) {
    header.tid = agent_ << 32 | (header.tid & 0xffff'ffff);
    mad::set_field64(mad, IB_MAD_TRID_F, header.tid);
    if (waiting_.contains(header.tid)) return refuse("a transaction that is still in flight");
    if (options.timeout > Duration::zero()) {
      waiting_[header.tid] = {to, mad, options};
      agenda_.after(options.timeout, [this, tid = header.tid] { time_out(tid); });
    }
  }
  network_.send(port_, to, mad);
  return true;
}

void MemoryPort::time_out(std::uint64_t tid) {
  const auto found = waiting_.find(tid);
  if (found == waiting_.end()) return;
  Waiting& request = found->second;
  if (request.options.retries-- > 0) {
    network_.send(port_, request.to, request.bytes);
    agenda_.after(request.options.timeout, [this, tid] { time_out(tid); });
    return;
  }
  const auto gone = waiting_.extract(found);
  deliver(
      {.from = request.to, .bytes = mad::Bytes(request.bytes).first(mad::kHeaderSize), .timed_out = true});
}

bool MemoryPort::offer(const mad::Address& from, mad::Bytes bytes) {
  const mad::Header header = mad::decode_header(bytes);
  if (is_response(header.method)) {
    const auto found = waiting_.find(header.tid);
    if (found == waiting_.end() || found->second.to.global.has_value() != from.global.has_value())
      return false;
    waiting_.erase(found);
  } else if (!claims(header)) {
    return false;
  }
  deliver({.from = from, .bytes = bytes});
  return true;
}

void MemoryPort::deliver(const mad::Incoming& incoming) const {
  if (receiver_) receiver_(incoming);
}

}  // namespace weft::test
