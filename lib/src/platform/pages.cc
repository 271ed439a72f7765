#include "platform/pages.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <tuple>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the name is the sanitizer's.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_register_root_region(const void* first,
                                                                                      std::size_t bytes);

namespace observatory::detail {

void* map_pages(std::size_t bytes) noexcept {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  // With huge pages, a first write would take 2 MiB and wait for them to be cleared.
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

void release_pages(void* first, std::size_t bytes) noexcept { madvise(first, bytes, MADV_DONTNEED); }

void unmap_pages(void* first, std::size_t bytes) noexcept { munmap(first, bytes); }

bool move_pages(void* from, std::size_t bytes, void* to) noexcept {
  return mremap(from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to;
}

bool reserve_or_detach_pages(void* first, std::size_t bytes) noexcept {
  // FUTEX_WAKE_OP_PRIVATE, adding zero: the kernel writes to the word and changes nothing, and where a store of ours
  // would raise SIGBUS it gives EFAULT. It needs no descriptor, and unlike MADV_POPULATE_WRITE every kernel has it.
  constexpr int wake_op = 5 | 128;
  constexpr unsigned add_zero = 1U << 28;
  const int error = errno;
  const auto page_bytes = static_cast<std::uintptr_t>(getpagesize());
  const auto start = reinterpret_cast<std::uintptr_t>(first);
  bool has_room = true;
  for (std::uintptr_t page = start / page_bytes * page_bytes; page < start + bytes; page += page_bytes) {
    if (syscall(SYS_futex, page, wake_op, 0, nullptr, page, add_zero) >= 0 || errno != EFAULT) continue;
    has_room = false;
    constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    std::ignore = mmap(reinterpret_cast<void*>(page), page_bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  }
  errno = error;
  return has_room;
}

__attribute__((no_sanitize("thread"))) void copy_changing_words(void* to, const void* from,
                                                                std::size_t bytes) noexcept {
  const auto* words = static_cast<const volatile std::uint64_t*>(from);
  for (std::size_t i = 0; i < bytes / sizeof *words; ++i) static_cast<std::uint64_t*>(to)[i] = words[i];
}

void show_to_leak_checker(const void* first, std::size_t bytes) noexcept {
  if (&__lsan_register_root_region != nullptr) __lsan_register_root_region(first, bytes);
}

}  // namespace observatory::detail
