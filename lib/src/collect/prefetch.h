// A snapshot of many threads mostly waits for memory, since each node gives the address of the next. Following several
// threads' lists side by side lets those waits overlap.
#pragma once

#include <cstddef>
#include <span>

#include "recorder/thread_list.h"

namespace observatory::detail {

inline constexpr std::size_t threads_per_prefetch = 16;

/// Brings what read_phases() will read of the first `threads_per_prefetch` into the cache. Threads: any.
void prefetch_threads(std::span<const ThreadRef> threads) noexcept;

}  // namespace observatory::detail
