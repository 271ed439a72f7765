#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <span>
#include <string_view>

namespace observatory::detail {

/// The start of a file under /proc or /sys, or nothing if it cannot be read.
/// Raw system calls, since libc's are points at which the host's thread could be cancelled.
inline std::string_view read_kernel_file(const char* path, std::span<char> buffer) noexcept {
  const long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  const long size = syscall(SYS_read, descriptor, buffer.data(), buffer.size());
  syscall(SYS_close, descriptor);
  return {buffer.data(), size < 0 ? 0 : static_cast<std::size_t>(size)};
}

inline std::string_view read_kernel_line(const char* path, std::span<char> buffer) noexcept {
  const std::string_view text = read_kernel_file(path, buffer);
  return text.substr(0, text.find('\n'));
}

}  // namespace observatory::detail
