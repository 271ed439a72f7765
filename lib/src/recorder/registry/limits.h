#pragma once

#include <observatory/settings.h>

#include <atomic>
#include <cstddef>

namespace observatory::detail {

/// The Limits in force. Threads: any.
struct LiveLimits {
  std::atomic<std::size_t> depth{Limits{}.depth};
  std::atomic<std::size_t> repeats{Limits{}.repeats};
  std::atomic<std::size_t> paths{Limits{}.paths};
  std::atomic<std::size_t> names{Limits{}.names};
  std::atomic<std::size_t> series{Limits{}.series};
  std::atomic<std::size_t> trace_bytes{Limits{}.trace_bytes};
};

inline constinit LiveLimits limits;

}  // namespace observatory::detail
