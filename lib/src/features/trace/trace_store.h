// Where the process keeps its recent calls. All threads share one ring for each class of duration, so a call outlives
// its thread and any number of shorter calls, and memory does not depend on the number of threads.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "features/trace/entry_ring.h"
#include "recorder/durations.h"
#include "recorder/frame.h"
#include "recorder/traced_call.h"

namespace observatory::detail {

/// The shortest call of each class.
inline constexpr std::array<std::uint64_t, 5> trace_class_ns{long_call_ns, 1'000'000, 10'000'000, 100'000'000,
                                                             1'000'000'000};

/// Its place in `trace_class_ns`. A call that is shorter than all of them has the first.
inline std::size_t class_of(std::uint64_t duration_ns) noexcept {
  return static_cast<std::size_t>(std::upper_bound(&trace_class_ns[1], trace_class_ns.end(), duration_ns) -
                                  &trace_class_ns[1]);
}

/// So many of the latest are kept, and as many of the worst.
inline constexpr std::size_t incidents_per_kind = 8;

/// A call that has passed its budget, from its first start to its end. Threads: a plain value.
struct Overrun {
  [[nodiscard]] std::int64_t end_ns() const noexcept { return start_ns + static_cast<std::int64_t>(duration_ns); }

  std::int64_t start_ns = 0;
  std::uint64_t duration_ns = 0;
  std::uint64_t budget_ns = 0;
  std::uint32_t path = 0;
  std::uint32_t thread : 24 = 0;
  std::uint32_t was_suspended : 1 = 0;
  std::uint32_t has_split : 7 = 0;  ///< Its text has the bytes of a CallSplit before the detail.
};

/// Its slots are one mapping, of which only the pages that have been written take memory. Threads: any.
struct TraceStore {
  /// Incidents share a quarter of Limits::trace_bytes. The mapping has five eighths, and the slowest runs one.
  [[nodiscard]] std::size_t bytes_per_incident() const noexcept { return bytes / 4 / (2 * incidents_per_kind); }

  std::array<EntryRing<TracedCall>, trace_class_ns.size()> calls;
  std::array<EntryRing<Overrun>, trace_class_ns.size()> overruns;
  std::atomic<std::uint64_t> overrun_count{0};
  std::atomic<std::uint64_t> gathered_overrun_count{0};  ///< What that was before the incidents were last gathered.
  std::span<RingSlot> slots;
  const TraceStore* older = nullptr;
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
