// Memory straight from the system, which is zero at first and takes no room until it is written. Threads: any.
#pragma once

#include <cstddef>

namespace observatory::detail {

/// Null if the system has no room.
void* map_pages(std::size_t bytes) noexcept;

/// Gives whole pages back. They stay mapped, and read as zero.
void release_pages(void* first, std::size_t bytes) noexcept;

void unmap_pages(void* first, std::size_t bytes) noexcept;

/// Puts a whole mapping in the place of another, in one step. Says whether it has.
bool move_pages(void* from, std::size_t bytes, void* to) noexcept;

/// Has a mapped file set room aside for these bytes, so that using them cannot raise SIGBUS. A page that gets none
/// becomes private and zero instead, and the result is then false. Also for a signal handler.
bool reserve_or_detach_pages(void* first, std::size_t bytes) noexcept;

/// Copies aligned words that other threads may be writing, each one whole.
void copy_changing_words(void* to, const void* from, std::size_t bytes) noexcept;

/// Tells LeakSanitizer, if the host has it, to look for pointers there.
void show_to_leak_checker(const void* first, std::size_t bytes) noexcept;

}  // namespace observatory::detail
