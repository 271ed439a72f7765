// Memory straight from the system, which is zero at first and takes no room until it is written. Threads: any.
#pragma once

#include <cstddef>

namespace observatory::detail {

/// Null if the system has no room.
void* map_pages(std::size_t bytes) noexcept;

/// Gives whole pages back. They stay mapped, and read as zero.
void release_pages(void* first, std::size_t bytes) noexcept;

}  // namespace observatory::detail
