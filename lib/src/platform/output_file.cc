#include "platform/output_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <tuple>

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

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// A link there leads to an open file, not to a name.
bool is_in_proc(const std::string& path) {
  struct statfs system {};
  return ::statfs(folder_of(path).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/// As the kernel decides it under `fs.protected_symlinks`: not another user's, in a folder such as /tmp.
bool is_link_to_follow(const std::string& path) {
  struct stat link {};
  struct stat folder {};
  if (::lstat(path.c_str(), &link) != 0 || !S_ISLNK(link.st_mode) || is_in_proc(path)) return false;
  if (::stat((folder_of(path) + '.').c_str(), &folder) != 0) return false;
  constexpr mode_t shared = S_ISVTX | S_IWOTH;
  return (folder.st_mode & shared) != shared || link.st_uid == ::geteuid() || link.st_uid == folder.st_uid;
}

/// Where a chain of symbolic links ends, whether or not a file is there.
std::string link_target(std::string path) {
  constexpr int most_links = 40;
  std::string target(PATH_MAX, '\0');
  for (int links = 0; links < most_links && is_link_to_follow(path); ++links) {
    const ssize_t size = ::readlink(path.c_str(), target.data(), target.size());
    if (size <= 0) break;
    path = (target[0] == '/' ? "" : folder_of(path)).append(target, 0, static_cast<std::size_t>(size));
  }
  return path;
}

/// Opens a new file with the owner and mode of the one that it will replace, as far as this user may.
int create_like(const struct stat* replaced, const std::string& path, int flags) noexcept {
  const int descriptor = ::open(path.c_str(), flags | O_WRONLY | O_CLOEXEC, replaced != nullptr ? 0600 : 0666);
  if (descriptor < 0 || replaced == nullptr) return descriptor;
  const bool has_its_group = ::fchown(descriptor, static_cast<uid_t>(-1), replaced->st_gid) == 0;
  ::fchmod(descriptor, replaced->st_mode & (has_its_group ? 0777U : 0707U));
  std::ignore = ::fchown(descriptor, replaced->st_uid, static_cast<gid_t>(-1));
  return descriptor;
}

/// Gives the file its name only once it is whole, so that a process which is killed leaves nothing behind. Nothing if
/// the file system or a missing /proc rules that out.
std::optional<int> write_and_link(const std::string& path, std::string_view text, const struct stat* replaced) {
  // A link cannot replace a file. Should this one outlast a kill, the next writer of the path removes it.
  const std::string step = folder_of(path) + ".observatory-for-" + std::to_string(std::hash<std::string>{}(path));
  const int descriptor = create_like(replaced, folder_of(path), O_TMPFILE);
  if (descriptor < 0) return std::nullopt;
  std::array<char, 32> unnamed{};
  std::snprintf(unnamed.data(), unnamed.size(), "/proc/thread-self/fd/%d", descriptor);
  const auto link_as = [&](const std::string& name) {
    return ::linkat(AT_FDCWD, unnamed.data(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  std::optional<int> error = write_quietly(descriptor, text);
  if (error == 0 && !link_as(path)) {
    ::unlink(step.c_str());
    if (!link_as(step) || std::rename(step.c_str(), path.c_str()) != 0) error.reset();
    if (!error) ::unlink(step.c_str());
  }
  ::close(descriptor);
  return error;
}

int write_and_rename(const std::string& path, std::string_view text, const struct stat* replaced) {
  const std::string stem = folder_of(path) + ".observatory-" + std::to_string(::getpid()) + '-';
  // Processes in different containers can have one id and share a folder.
  for (int attempt = 0; attempt < 100; ++attempt) {
    const std::string temporary = stem + std::to_string(attempt);
    const int descriptor = create_like(replaced, temporary, O_CREAT | O_EXCL);
    if (descriptor < 0 && errno == EEXIST) continue;
    int error = write_and_close(descriptor, text);
    if (error == 0 && std::rename(temporary.c_str(), path.c_str()) != 0) error = errno;
    if (error != 0) ::unlink(temporary.c_str());
    return error;
  }
  return EEXIST;
}

std::optional<FileIdentity> identity_from(int result, const struct stat& file) noexcept {
  if (result != 0) return std::nullopt;
  return FileIdentity{file.st_dev, file.st_ino, S_ISCHR(file.st_mode)};
}

}  // namespace

bool names_a_descriptor(const std::string& path) { return is_in_proc(link_target(path)); }

std::optional<FileIdentity> identify_file(const char* path) noexcept {
  struct stat file {};
  return identity_from(::stat(path, &file), file);
}

std::optional<FileIdentity> identify_file(int descriptor) noexcept {
  struct stat file {};
  return identity_from(::fstat(descriptor, &file), file);
}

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

int replace_private_file(const std::string& path, std::string_view text) {
  struct stat like {};
  like.st_mode = 0600;
  like.st_uid = static_cast<uid_t>(-1);
  like.st_gid = static_cast<gid_t>(-1);
  const std::optional<int> error = write_and_link(path, text, &like);
  return error ? *error : write_and_rename(path, text, &like);
}

int replace_file(const std::string& path, std::string_view text) {
  struct stat existing {};
  const bool exists = ::stat(path.c_str(), &existing) == 0;
  if (!exists && errno != ENOENT) return errno;
  const std::string target = link_target(path);
  if (is_in_proc(target) && S_ISREG(existing.st_mode)) {
    // Opened again, it would have an offset of its own, and the host's next write would land on the text.
    int descriptor = -1;
    std::from_chars(target.data() + folder_of(target).size(), target.data() + target.size(), descriptor);
    if (identify_file(descriptor) == identity_from(0, existing)) return write_quietly(descriptor, text);
  }
  if (is_in_proc(target) || (exists && !S_ISREG(existing.st_mode))) {
    // Without O_NONBLOCK a pipe that nobody reads would hang the host's exit.
    return write_and_close(::open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), text);
  }
  const struct stat* replaced = exists ? &existing : nullptr;
  const std::optional<int> error = write_and_link(target, text, replaced);
  return error ? *error : write_and_rename(target, text, replaced);
}

}  // namespace observatory::detail
