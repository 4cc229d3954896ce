// The issm device. Programs open it by path, so this takes the place of every form of libc's open().

// With either, <fcntl.h> would define or rename the functions that this file defines.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dlfcn.h>
#include <fcntl.h>

#include <cstdarg>

#include "common/caller.h"
#include "umad/attach.h"
#include "umad/export.h"

namespace sim {
namespace {

// No real device has this name, so a program that bypasses open() cannot claim a real port by mistake.
constexpr const char* kIssmPath = "/dev/infiniband/issm-ibsim0";

int open_issm(int flags) {
  const int fd = or_negative_errno([&] {
    Fd daemon = attach().daemon;
    call(daemon, (flags & O_NONBLOCK) != 0 ? Call::kTryIssm : Call::kTakeIssm);
    if ((flags & O_CLOEXEC) == 0) checked(fcntl(daemon.get(), F_SETFD, 0), "fcntl");
    return daemon.release();
  });
  return fd < 0 ? -1 : fd;
}

using OpenFunction = int (*)(const char*, int, ...);

OpenFunction next_function(const char* name) {
  return reinterpret_cast<OpenFunction>(dlsym(RTLD_NEXT, name));
}

int open_file(OpenFunction next, const char* path, int flags, mode_t mode) {
  return path && std::strcmp(path, kIssmPath) == 0 ? open_issm(flags) : next(path, flags, mode);
}

bool has_mode(int flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

}  // namespace

SIM_EXPORT int umad_get_issm_path(const char* ca_name, int portnum, char path[], int max) {
  return or_negative_errno([&] {
    attach(ca_name, portnum);
    std::snprintf(path, max, "%s", kIssmPath);
    return 0;
  });
}

SIM_EXPORT int open(const char* path, int flags, ...) {
  static const OpenFunction next = next_function("open");
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = has_mode(flags) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return open_file(next, path, flags, mode);
}

SIM_EXPORT int open64(const char* path, int flags, ...) {
  static const OpenFunction next = next_function("open64");
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = has_mode(flags) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return open_file(next, path, flags, mode);
}

// NOLINTBEGIN(readability-identifier-naming): glibc names what fortified programs call.
SIM_EXPORT int __open_2(const char* path, int flags) { return open(path, flags, 0); }
SIM_EXPORT int __open64_2(const char* path, int flags) { return open64(path, flags, 0); }
// NOLINTEND(readability-identifier-naming)

}  // namespace sim
