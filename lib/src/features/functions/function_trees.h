// Names the functions in sampled stacks, and sums them in a tree for each path. Threads: any, with recording
// suppressed.
#pragma once

#include <observatory/snapshot.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "features/functions/loops_in_step.h"
#include "platform/profiler.h"
#include "platform/this_thread.h"
#include "recorder/registry/paths.h"
#include "recorder/stacks/sample_buffer.h"

namespace observatory::detail {

struct FunctionSample {
  const Path* path;
  std::uint32_t thread;
  std::int64_t at_ns;
  std::uint64_t cpu_ns;
  std::uint64_t unplaced_ns;                     ///< Of the thread's recent time in the kernel, and not of this stack.
  std::optional<PlaceInCall> place;              ///< If the kernel's ticks alone choose the moments of its samples.
  std::optional<RawThreadName> unmarked_thread;  ///< If its thread records nothing.
  SampledStack stack;
};

using FunctionSamples = SampleBuffer<FunctionSample>;

/// Made when functions are first sampled.
inline constinit std::atomic<FunctionSamples*> sample_buffer{nullptr};
inline constinit std::atomic<bool> has_dropped_samples{false};

/// Moves the waiting samples into the trees. It reads the program's files, so it is for the library's own threads.
void sum_samples() noexcept;

/// Has one of those threads do so.
void sum_latest_samples();

/// After each change of the switches. `sample_period_ns` is zero while functions are off.
void note_switches(bool splits_self_time, std::int64_t sample_period_ns) noexcept;

/// Scales the samples since the last call to what their phases have computed, where that is known, and attaches all.
/// `unmarked_ns` is what the threads that record nothing have computed while functions were on.
void attach_functions(Snapshot& snapshot, double unmarked_ns);

/// For the child of a fork(), which has one thread. It does not touch the allocator.
void forget_functions() noexcept;

}  // namespace observatory::detail
