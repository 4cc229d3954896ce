#pragma once

#include <infiniband/mad.h>

#include "lib/mad/wire.h"

// libibmad's field tables. They check no bounds, so the bytes must hold the whole attribute. Its header
// defines many macros: include this one only from source files.
namespace weft::mad {

inline std::uint32_t field(Bytes bytes, MAD_FIELDS name) {
  return mad_get_field(const_cast<std::uint8_t*>(bytes.data()), 0, name);
}

inline std::uint64_t field64(Bytes bytes, MAD_FIELDS name) {
  return mad_get_field64(const_cast<std::uint8_t*>(bytes.data()), 0, name);
}

inline void set_field(std::span<std::uint8_t> bytes, MAD_FIELDS name, std::uint32_t value) {
  mad_set_field(bytes.data(), 0, name, value);
}

inline void set_field64(std::span<std::uint8_t> bytes, MAD_FIELDS name, std::uint64_t value) {
  mad_set_field64(bytes.data(), 0, name, value);
}

}  // namespace weft::mad
