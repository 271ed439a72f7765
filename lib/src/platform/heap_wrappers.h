// What the optional library observatory::heap does for the core: it wraps the allocator and picks blocks at random.
#pragma once

#include <observatory/detail/config.h>

#include <atomic>
#include <cstdint>

#include "platform/stack_reader.h"

namespace observatory::detail {

/// Threads: any, inside the allocator. So the functions take no lock and allocate nothing.
struct HeapListener {
  /// A block was picked, and stands for `weight` bytes. Says whether `take` is to be called once more for its address.
  /// The wrapper returns to `caller`.
  bool (*allocated)(const void* block, std::uint64_t weight, const StartFrame& wrapper, const void* caller) noexcept;
  /// Comes before a block is freed or resized, since another thread may get its address at once. Gives its sample, or
  /// zero for one of the few other blocks that it is called for.
  std::uint64_t (*take)(const void* block) noexcept;
  /// Follows for each sample. `is_live` after a realloc() that failed. Says whether the block is a picked one again.
  bool (*settle)(const void* block, std::uint64_t sample, bool is_live) noexcept;
  /// A block is picked for so many bytes on average.
  std::atomic<std::uint64_t> mean_bytes;
};

inline constexpr std::uint64_t least_mean_bytes = 512 << 10;

enum class HeapCoverage { whole, other_wrapper, sanitizer };

struct HeapWrappers {
  /// `listener` is never destroyed. It hears nothing unless the result is `whole`.
  HeapCoverage (*attach)(HeapListener& listener) noexcept;
};

/// Only the library that `observatory run --all` preloads has this. What its own C++ runtime allocates is not the
/// program's.
[[gnu::weak, gnu::visibility("hidden")]] bool is_preloaded_code(const void* address) noexcept;

}  // namespace observatory::detail

/// Its address is null unless the program links the library.
extern "C" OBS_DETAIL_API __attribute__((weak)) const observatory::detail::HeapWrappers obs_detail_heap;
