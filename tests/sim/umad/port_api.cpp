// libibumad's functions on an open port, with its own mixture of conventions for errors.

#include <algorithm>
#include <map>

#include "umad/export.h"
#include "umad/port.h"

namespace sim {
namespace {

class OpenPorts {
 public:
  int add(const std::shared_ptr<Port>& port) {
    const std::lock_guard lock(mutex_);
    ports_[port->fd()] = port;
    return port->fd();
  }

  std::shared_ptr<Port> at(int fd) {
    const std::lock_guard lock(mutex_);
    const auto found = ports_.find(fd);
    if (found == ports_.end()) throw Error(EBADF);
    return found->second;
  }

  void remove(int fd) {
    const std::lock_guard lock(mutex_);
    ports_.erase(fd);
  }

 private:
  std::mutex mutex_;
  std::map<int, std::shared_ptr<Port>> ports_;
};

// Never destroyed, since a program's threads may still be receiving while it exits.
OpenPorts& open_ports() {
  static auto* ports = new OpenPorts;
  return *ports;
}

// libibumad's header lacks the P_Key index until a port has been opened, and programs trip over that.
std::atomic<bool> header_has_pkey = false;
constexpr size_t kOldHeaderSize = offsetof(UmadHeader, address.pkey_index);

int register_agent(int fd, const Registration& registration) {
  return or_negative_errno(
      [&] { return static_cast<int>(open_ports().at(fd)->register_agent(registration)); });
}

int read_when_ready(int fd, std::span<uint8_t> umad, int timeout_ms, int& length) {
  const auto port = open_ports().at(fd);
  if (timeout_ms != 0 && !port->has_mad()) {
    port->end_batch();
    if (const int result = umad_poll(fd, timeout_ms); result < 0) {
      if (result == -ETIMEDOUT) errno = ETIMEDOUT;
      return result;
    }
  }
  errno = port->read(umad);
  // As libibumad does, whatever the error: after EAGAIN the length is that of the buffer's last MAD.
  const auto header = read_as<UmadHeader>(umad);
  length = static_cast<int>(header.mad_length());
  return errno != 0 ? -errno : static_cast<int>(header.agent_id);
}

}  // namespace

SIM_EXPORT int umad_open_port(const char* ca_name, int portnum) {
  return or_negative_errno([&] {
    const int fd = open_ports().add(std::make_shared<Port>(attach(ca_name, portnum)));
    header_has_pkey = true;
    return fd;
  });
}

SIM_EXPORT int umad_close_port(int fd) {
  open_ports().remove(fd);
  close(fd);
  return 0;
}

SIM_EXPORT size_t umad_size() { return header_has_pkey ? sizeof(UmadHeader) : kOldHeaderSize; }

SIM_EXPORT void* umad_get_mad(void* umad) { return static_cast<uint8_t*>(umad) + umad_size(); }

SIM_EXPORT int umad_get_pkey(void* umad) { return header_has_pkey ? umad_get_mad_addr(umad)->pkey_index : 0; }

SIM_EXPORT int umad_set_pkey(void* umad, int pkey_index) {
  if (header_has_pkey) umad_get_mad_addr(umad)->pkey_index = static_cast<uint16_t>(pkey_index);
  return 0;
}

SIM_EXPORT int umad_register(int fd, int mgmt_class, int mgmt_version, uint8_t rmpp_version,
                             long method_mask[16 / sizeof(long)]) {
  Registration registration{.mgmt_class = static_cast<uint8_t>(mgmt_class),
                            .class_version = static_cast<uint8_t>(mgmt_version),
                            .rmpp_version = rmpp_version};
  if (method_mask) std::memcpy(registration.methods.data(), method_mask, sizeof registration.methods);
  const int id = register_agent(fd, registration);
  return id < 0 ? -EPERM : id;
}

SIM_EXPORT int umad_register_oui(int fd, int mgmt_class, uint8_t rmpp_version, uint8_t /*oui*/[3],
                                 long method_mask[16 / sizeof(long)]) {
  return is_oui_class(mgmt_class) ? umad_register(fd, mgmt_class, 1, rmpp_version, method_mask) : -EINVAL;
}

SIM_EXPORT int umad_register2(int fd, umad_reg_attr* attr, uint32_t* agent_id) {
  if (!attr || !agent_id) return EINVAL;
  if (is_oui_class(attr->mgmt_class) && (attr->oui == 0 || attr->oui > 0xffffff)) return EINVAL;
  if ((attr->flags & ~UMAD_USER_RMPP) != 0) return EINVAL;
  const int id = register_agent(fd, {.methods = {attr->method_mask[0], attr->method_mask[1]},
                                     .mgmt_class = attr->mgmt_class,
                                     .class_version = attr->mgmt_class_version,
                                     .rmpp_version = attr->rmpp_version,
                                     .user_rmpp = attr->flags != 0});
  if (id < 0) return -id;
  *agent_id = id;
  return 0;
}

SIM_EXPORT int umad_unregister(int fd, int agent_id) {
  const int result = or_negative_errno([&] {
    open_ports().at(fd)->unregister_agent(agent_id);
    return 0;
  });
  return result < 0 ? -1 : 0;
}

SIM_EXPORT int umad_send(int fd, int agent_id, void* umad, int length, int timeout_ms, int retries) {
  auto* header = static_cast<ib_user_mad*>(umad);
  header->agent_id = agent_id;
  header->timeout_ms = timeout_ms;
  header->retries = retries;
  const ByteView bytes(static_cast<uint8_t*>(umad), sizeof(UmadHeader) + std::max(length, 0));
  errno = -or_negative_errno([&] { return -open_ports().at(fd)->write(bytes); });
  return errno != 0 ? -EIO : 0;
}

SIM_EXPORT int umad_recv(int fd, void* umad, int* length, int timeout_ms) {
  return or_negative_errno([&] {
    if (!umad || !length || *length < 0) throw Error(EINVAL);
    const std::span bytes(static_cast<uint8_t*>(umad), sizeof(UmadHeader) + *length);
    return read_when_ready(fd, bytes, timeout_ms, *length);
  });
}

}  // namespace sim
