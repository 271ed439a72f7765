#include "platform/box_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "base/black_box_format.h"
#include "platform/cancellation_guard.h"
#include "platform/clocks.h"
#include "platform/output_file.h"
#include "platform/pages.h"

namespace observatory::detail {
namespace {

constexpr std::size_t ended_boxes_kept = 32;

// A mapping keeps its file locked, so a host that lists or closes its descriptors meets none of ours. But on overlayfs
// it is the file underneath that is mapped, and there a descriptor has to stay open.
constexpr int lowest_lock_descriptor = 40;
constinit int lock_descriptor = -1;
constinit std::optional<FileIdentity> locked_file;

void keep_lock(int descriptor) noexcept {
  struct statfs system {};
  if (::fstatfs(descriptor, &system) != 0 || system.f_type != OVERLAYFS_SUPER_MAGIC) return;
  lock_descriptor = ::fcntl(descriptor, F_DUPFD_CLOEXEC, lowest_lock_descriptor);
  locked_file = identify_file(lock_descriptor);
}

int fill_and_map(int descriptor, void* memory, std::size_t used_bytes, const char* from, const char* to) noexcept {
  // Btrfs would need new room for each page that it writes again, and raise SIGBUS where it has none.
  long flags = FS_NOCOW_FL;
  struct statfs system {};
  if (::fstatfs(descriptor, &system) == 0 && system.f_type == static_cast<decltype(system.f_type)>(BTRFS_SUPER_MAGIC)) {
    ::ioctl(descriptor, FS_IOC_SETFLAGS, &flags);
  }
  if (::flock(descriptor, LOCK_EX | LOCK_NB) != 0 || ::ftruncate(descriptor, box::file_bytes) != 0) return errno;
  if (const int error = write_quietly(descriptor, {static_cast<const char*>(memory), used_bytes})) return error;
  void* mapped = ::mmap(nullptr, box::file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (mapped == MAP_FAILED) return errno;
  // Or the first write to a page would read megabytes of the hole around it.
  ::madvise(mapped, box::file_bytes, MADV_RANDOM);
  if (std::rename(from, to) == 0 && move_pages(mapped, box::file_bytes, memory)) return 0;
  const int error = errno;
  ::munmap(mapped, box::file_bytes);
  ::unlink(to);
  return error;
}

struct EndedBox {
  std::pair<std::uint64_t, std::uint64_t> order{};  ///< When it was found dead, then its start.
  bool has_exited = false;
  std::array<char, 64> name{};
};

void remove_box(int folder, EndedBox& ended) noexcept {
  ::unlinkat(folder, ended.name.data(), 0);
  if (ended.has_exited) return;
  // Without its box, a periodic dump would pass for that of a process which still runs.
  const std::size_t stem = std::string_view(ended.name.data()).size() - box::extension.size();
  std::ranges::copy(std::to_array(".json"), &ended.name[stem]);
  ::unlinkat(folder, ended.name.data(), 0);
}

/// Nothing for the box of a running process, for a blank one, which it removes, and for any other file.
std::optional<EndedBox> examine_box(int folder, std::string_view name, std::int64_t now_ns) noexcept {
  EndedBox ended;
  if (!name.ends_with(box::extension) || name.size() >= ended.name.size()) return std::nullopt;
  name.copy(ended.name.data(), name.size());
  if (name.starts_with('.')) {
    // Its process was killed while it made the file.
    constexpr std::int64_t patience_s = 60;
    struct stat file {};
    if (::fstatat(folder, ended.name.data(), &file, 0) == 0 && file.st_ctime + patience_s < now_ns / 1'000'000'000) {
      ::unlinkat(folder, ended.name.data(), 0);
    }
    return std::nullopt;
  }
  const int descriptor = ::openat(folder, ended.name.data(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  box::Header header{};
  const bool has_ended = ::flock(descriptor, LOCK_SH | LOCK_NB) == 0 &&
                         ::pread(descriptor, &header, sizeof header, 0) == sizeof header &&
                         std::ranges::equal(header.first_bytes, box::magic) && header.version == box::version;
  // A server that has just crashed may have started long before all the others.
  if (has_ended && header.state != box::blank && header.found_dead_ns == 0) {
    header.found_dead_ns = static_cast<std::uint64_t>(now_ns);
    std::ignore = ::pwrite(descriptor, &now_ns, sizeof now_ns, offsetof(box::Header, found_dead_ns));
  }
  ::close(descriptor);
  if (has_ended && header.state == box::blank) ::unlinkat(folder, ended.name.data(), 0);
  if (!has_ended || header.state == box::blank) return std::nullopt;
  ended.order = {header.found_dead_ns, header.started_unix_ns};
  ended.has_exited = header.state == box::exited;
  return ended;
}

/// The dumps of clean exits pile up, so a large folder is gone through by fewer of the processes that start in it.
bool is_turn_to_prune(int folder, std::int64_t now_ns) noexcept {
  constexpr off_t bytes_per_turn = 32 << 10;
  struct stat status {};
  return ::fstat(folder, &status) == 0 && now_ns / 1000 % (status.st_size / bytes_per_turn + 1) == 0;
}

}  // namespace

int move_into_box_file(void* memory, std::size_t used_bytes, const char* hidden_path, const char* path) noexcept {
  const CancellationGuard no_cancellation;
  // Past it, ftruncate() raises a signal.
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < box::file_bytes) return EFBIG;
  const int descriptor = ::open(hidden_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return errno;
  const int error = fill_and_map(descriptor, memory, used_bytes, hidden_path, path);
  if (error == 0) keep_lock(descriptor);
  if (error != 0) ::unlink(hidden_path);
  ::close(descriptor);
  return error;
}

void drop_parents_box_lock() noexcept {
  // The host may have closed it, and got the number again.
  if (locked_file && identify_file(lock_descriptor) == locked_file) syscall(SYS_close, lock_descriptor);
  locked_file.reset();
}

void prune_box_files(const char* folder) noexcept {
  const CancellationGuard no_cancellation;
  const int descriptor = ::open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  // Not on the stack, which may be small.
  static constinit std::array<EndedBox, ended_boxes_kept + 1> latest;
  alignas(dirent) static constinit std::array<char, 4096> entries{};
  const std::int64_t now_ns = unix_ns();
  std::size_t count = 0;
  const bool is_turn = is_turn_to_prune(descriptor, now_ns);
  for (long size = 0; is_turn && (size = syscall(SYS_getdents64, descriptor, entries.data(), entries.size())) > 0;) {
    for (const char* next = entries.data(); next < entries.data() + size;) {
      const char* name = next + offsetof(dirent, d_name);
      next += *reinterpret_cast<const std::uint16_t*>(next + offsetof(dirent, d_reclen));
      const std::optional<EndedBox> ended = examine_box(descriptor, name, now_ns);
      if (ended) latest[count++] = *ended;
      if (count < latest.size()) continue;
      std::swap(*std::ranges::min_element(latest, {}, &EndedBox::order), latest.back());
      remove_box(descriptor, latest[--count]);
    }
  }
  ::close(descriptor);
}

void make_private_folder(const char* path) noexcept { ::mkdir(path, 0700); }

void remove_file(const char* path) noexcept { ::unlink(path); }

}  // namespace observatory::detail
