#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

// The little that the kernel knows about the inside of a MAD.
namespace sim {

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;

constexpr size_t kMadSize = 256;
constexpr size_t kMadHeaderSize = 24;
constexpr size_t kRmppHeaderEnd = 36;
constexpr uint8_t kMaxHops = 63;
constexpr uint16_t kPermissiveLid = 0xffff;

constexpr uint8_t kClassSmp = 0x01;
constexpr uint8_t kClassDirectedSmp = 0x81;

constexpr uint8_t kMethodGet = 0x01;
constexpr uint8_t kMethodSet = 0x02;
constexpr uint8_t kMethodTrapRepress = 0x07;
constexpr uint8_t kMethodGetResponse = 0x81;
constexpr uint8_t kResponseBit = 0x80;

constexpr uint16_t kNodeInfo = 0x11;
constexpr uint16_t kSwitchInfo = 0x12;
constexpr uint16_t kPortInfo = 0x15;
constexpr uint16_t kSmInfo = 0x20;

constexpr uint16_t kStatusUnsupported = 0x000c;
constexpr uint16_t kDirectionBit = 0x8000;
constexpr uint8_t kRmppActive = 0x01;

template <class T>
class BigEndian {
 public:
  BigEndian() = default;
  BigEndian(T value) {
    for (size_t i = sizeof(T); i-- > 0; value = static_cast<T>(value >> 8)) {
      bytes_[i] = static_cast<uint8_t>(value);
    }
  }
  operator T() const {
    T value = 0;
    for (const uint8_t byte : bytes_) value = static_cast<T>(value << 8 | byte);
    return value;
  }

 private:
  std::array<uint8_t, sizeof(T)> bytes_;
};

using Be16 = BigEndian<uint16_t>;
using Be32 = BigEndian<uint32_t>;
using Be64 = BigEndian<uint64_t>;
using SmpData = std::array<uint8_t, 64>;

template <class T>
T read_as(ByteView bytes, size_t offset = 0) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

template <class T>
ByteView bytes_of(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

constexpr bool is_smp_class(uint8_t mgmt_class) {
  return mgmt_class == kClassSmp || mgmt_class == kClassDirectedSmp;
}

constexpr bool is_oui_class(int mgmt_class) { return mgmt_class >= 0x30 && mgmt_class <= 0x4f; }

// The bytes that every RMPP segment of a class repeats; 0 for a class without RMPP.
constexpr size_t rmpp_data_offset(uint8_t mgmt_class) {
  switch (mgmt_class) {
    case 0x03:  // Subnet administration
      return 56;
    case 0x06:  // Device management
    case 0x10:  // Device administration
    case 0x12:  // Boot information
      return 64;
    default:
      return is_oui_class(mgmt_class) ? 40 : 0;
  }
}

struct RmppHeader {
  uint8_t version;
  uint8_t type;
  uint8_t flags;
  uint8_t status;
  Be32 segment;
  Be32 length_or_window;
};

// An SMP's fields are named. In other classes only the first 24 bytes mean what their names say.
struct Mad {
  uint8_t base_version;
  uint8_t mgmt_class;
  uint8_t class_version;
  uint8_t method;
  Be16 status;
  uint8_t hop_pointer;
  uint8_t hop_count;
  Be32 tid_high;
  Be32 tid_low;
  Be16 attribute;
  Be16 reserved;
  Be32 modifier;
  Be64 m_key;
  Be16 dr_slid;
  Be16 dr_dlid;
  std::array<uint8_t, 28> padding;
  SmpData data;
  std::array<uint8_t, 64> path;
  std::array<uint8_t, 64> return_path;

  // Pads a short MAD with zeros, and takes the start of a long one.
  static Mad from(ByteView bytes) {
    if (bytes.size() >= kMadSize) return read_as<Mad>(bytes);
    Mad mad{};
    std::memcpy(mad.raw(), bytes.data(), bytes.size());
    return mad;
  }

  static Mad smp_get(uint8_t smp_class, uint16_t attribute) {
    Mad mad{.base_version = 1, .mgmt_class = smp_class, .class_version = 1, .method = kMethodGet};
    mad.attribute = attribute;
    if (mad.is_directed()) mad.dr_slid = mad.dr_dlid = kPermissiveLid;
    return mad;
  }

  uint8_t* raw() { return reinterpret_cast<uint8_t*>(this); }
  bool is_directed() const { return mgmt_class == kClassDirectedSmp; }
  bool is_response() const { return (method & kResponseBit) != 0 || method == kMethodTrapRepress; }
  bool succeeded() const { return (status & ~kDirectionBit) == 0; }
  RmppHeader rmpp() const { return read_as<RmppHeader>(bytes_of(*this), kMadHeaderSize); }
  void set_rmpp(const RmppHeader& header) { std::memcpy(raw() + kMadHeaderSize, &header, sizeof header); }
  bool is_rmpp() const { return rmpp_data_offset(mgmt_class) != 0 && (rmpp().flags & kRmppActive) != 0; }
};
static_assert(sizeof(Mad) == kMadSize);

}  // namespace sim
