#include "base/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace observatory::detail {
namespace {

int write_fully(int descriptor, std::string_view text) noexcept {
  // Bounds the wait for a reader of a non-blocking descriptor that has stopped reading.
  constexpr int patience_ms = 5000;
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      if (::poll(&room, 1, patience_ms) == 0) return ETIMEDOUT;
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

int write_and_close(int descriptor, std::string_view text) noexcept {
  if (descriptor < 0) return errno;
  const int error = write_quietly(descriptor, text);
  return ::close(descriptor) != 0 && error == 0 ? errno : error;
}

int write_and_rename(const std::string& path, std::string_view text, mode_t permissions) {
  const std::string stem = path.substr(0, path.rfind('/') + 1) + ".observatory-" + std::to_string(::getpid()) + '-';
  // Processes in different containers can have one id and share a folder.
  for (int attempt = 0; attempt < 100; ++attempt) {
    const std::string temporary = stem + std::to_string(attempt);
    const int descriptor = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    if (descriptor < 0 && errno == EEXIST) continue;
    int error = write_and_close(descriptor, text);
    if (error == 0 && std::rename(temporary.c_str(), path.c_str()) != 0) error = errno;
    if (error != 0) ::unlink(temporary.c_str());
    return error;
  }
  return EEXIST;
}

/// These lead to whatever the descriptor is open on, such as the host's own log, which must not be replaced.
bool names_a_descriptor(std::string_view path) noexcept {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

}  // namespace

int write_quietly(int descriptor, std::string_view text) noexcept {
  sigset_t raised_by_write;
  sigemptyset(&raised_by_write);
  sigaddset(&raised_by_write, SIGPIPE);
  sigaddset(&raised_by_write, SIGXFSZ);
  sigset_t host_mask;
  pthread_sigmask(SIG_BLOCK, &raised_by_write, &host_mask);
  const int error = write_fully(descriptor, text);
  if (error == EPIPE || error == EFBIG) {
    const timespec at_once{};
    sigtimedwait(&raised_by_write, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &host_mask, nullptr);
  return error;
}

int replace_file(const std::string& path, std::string_view text) {
  struct stat existing {};
  if (::stat(path.c_str(), &existing) != 0) return write_and_rename(path, text, 0666);
  if (!S_ISREG(existing.st_mode) || names_a_descriptor(path)) {
    // Without O_NONBLOCK a pipe that nobody reads would hang the host's exit.
    return write_and_close(::open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), text);
  }
  // A symbolic link stays, and its target is replaced.
  std::array<char, PATH_MAX> target{};
  if (::realpath(path.c_str(), target.data()) == nullptr) return errno;
  // A file that was kept private stays so.
  return write_and_rename(target.data(), text, existing.st_mode & 0666U);
}

}  // namespace observatory::detail
