#pragma once

#include <map>
#include <system_error>

#include "lib/runtime/state_store.h"

namespace weft::test {

/// Outlives a service's restarts. A file that is set aside gets ".damaged" after its name.
class MemoryStore final : public StateStore {
 public:
  [[nodiscard]] std::optional<std::string> read(const std::string& name) const override {
    const auto file = files.find(name);
    return file == files.end() ? std::nullopt : std::optional(file->second);
  }
  void write(const std::string& name, std::string_view bytes) override {
    if (full) throw std::system_error(std::make_error_code(std::errc::no_space_on_device), locate(name));
    files[name] = bytes;
    ++writes;
  }
  void set_aside(const std::string& name) override {
    files[name + ".damaged"] = files.at(name);
    files.erase(name);
  }
  [[nodiscard]] std::string locate(const std::string& name) const override { return "/memory/" + name; }

  std::map<std::string, std::string> files;
  /// Makes writes throw.
  bool full = false;
  unsigned writes = 0;
};

}  // namespace weft::test
