// Self time under the sampled clock: passing time is charged to the path that each thread is in.
// Threads: any, with recording suppressed.
#pragma once

#include <cstdint>

#include "recorder/registry/path_totals.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

inline bool follows_sampled_clock(const ThreadState& thread) noexcept {
  return (thread.flags & sampled_clock) != 0 && !thread.exited;
}

/// Charges the wall time since `last_ns` and moves that to now. Says whether any thread follows the sampled clock.
bool sample_threads(std::int64_t& last_ns);

/// Adds what was charged to all threads, exited ones too, as of one sample.
void add_all_samples(TotalsByPath& totals);

/// Adds what was charged to one thread.
void add_samples(const ThreadState& thread, TotalsByPath& totals);

/// Under the retired lock.
void forget_samples_of(const ThreadState& thread) noexcept;

}  // namespace observatory::detail
