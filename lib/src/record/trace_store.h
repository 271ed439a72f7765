// Where the process keeps its recent calls. All threads share one ring for each class of duration, so a call outlives
// its thread and any number of shorter calls, and memory does not depend on the number of threads.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "record/entry_ring.h"
#include "record/traced_call.h"

namespace observatory::detail {

/// The shortest call of each class.
inline constexpr std::array<std::uint64_t, 5> trace_class_ns{50'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};
inline constexpr std::uint64_t shortest_traced_ns = trace_class_ns.front();

inline constexpr std::size_t max_incidents = 8;

/// It heads one mapping, of which only the pages that have been written take memory. Threads: any.
struct TraceStore {
  // Shares of Limits::trace_bytes. The mapping has the other five eighths.
  [[nodiscard]] std::size_t bytes_per_incident() const noexcept { return bytes / 4 / max_incidents; }
  [[nodiscard]] std::size_t bytes_for_runs() const noexcept { return bytes / 8; }

  std::array<EntryRing<TracedCall>, trace_class_ns.size()> calls;
  EntryRing<Overrun> overruns;
  /// What `overruns` gave as its next ticket before the incidents were last gathered.
  std::atomic<std::uint64_t> gathered_ticket{1};
  std::size_t bytes = 0;
  std::int64_t started_ns = 0;
};

/// Null while the trace is off. One that is replaced stays mapped, since a thread may still be writing to it.
inline constinit std::atomic<TraceStore*> trace_store{nullptr};

/// Starts an empty trace of this size, unless it has that size. Zero switches it off. False if the system has no room,
/// which also does.
bool resize_trace(std::size_t bytes) noexcept;

/// Empties the trace without touching the allocator. For the child of a fork().
void restart_trace() noexcept;

}  // namespace observatory::detail
