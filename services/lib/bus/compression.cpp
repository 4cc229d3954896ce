#include "lib/bus/compression.h"

#include <zstd.h>

namespace weft::bus {

std::optional<std::string> decompress(const std::string& packed, std::size_t max_size) {
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > max_size) return std::nullopt;
  std::string plain(size, '\0');
  if (ZSTD_decompress(plain.data(), plain.size(), packed.data(), packed.size()) != size) return std::nullopt;
  return plain;
}

}  // namespace weft::bus
