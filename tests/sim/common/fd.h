#pragma once

#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <utility>

namespace sim {

// A failure as a program on real hardware would see it, and what to tell the user, if anything.
class Error : public std::runtime_error {
 public:
  explicit Error(int code, const std::string& advice = "") : std::runtime_error(advice), code_(code) {}
  int code() const { return code_; }

 private:
  int code_;
};

// Returns the result of a system call, or throws its errno.
int checked(int result, const char* call);

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) close(fd_);
  }

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

}  // namespace sim
