// Self time under the sampled clock: passing time is charged to the path that each thread is in.
// Threads: any, with recording suppressed.
#pragma once

#include <cstdint>

#include "recorder/thread_state.h"
#include "recorder/registry/path_totals.h"

namespace observatory::detail {

inline bool follows_sampled_clock(const ThreadState& thread) noexcept {
  return (thread.flags & sampled_clock) != 0 && !thread.exited;
}

/// Charges the wall time since `last_ns` and moves that to now. Says whether any thread follows the sampled clock.
bool sample_threads(std::int64_t& last_ns);

/// Adds what was charged to one thread, or with null to all, those that have exited included.
void add_samples(const ThreadState* only_thread, TotalsByPath& totals);

/// The CPU time of the sampler's thread, which is part of the overhead.
void add_sampler_cost(std::uint64_t cpu_ns);
std::uint64_t sampler_cost_ns();

/// Under the retired lock.
void forget_samples_of(const ThreadState& thread);

}  // namespace observatory::detail
