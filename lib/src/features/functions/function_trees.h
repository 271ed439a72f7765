// Names the functions in sampled stacks, and sums them in a tree for each path. Threads: any, with recording
// suppressed.
#pragma once

#include <observatory/snapshot.h>

#include <atomic>
#include <cstdint>

#include "platform/profiler.h"
#include "recorder/registry/paths.h"
#include "recorder/stacks/sample_buffer.h"
#include "recorder/stacks/stack_trees.h"

namespace observatory::detail {

struct FunctionSample {
  const Path* path;
  std::uint64_t cpu_ns;
  SampledStack stack;
};

using FunctionSamples = SampleBuffer<FunctionSample>;

/// Made when functions are first sampled.
inline constinit std::atomic<FunctionSamples*> sample_buffer{nullptr};

using FunctionsByPath = StackTrees::Listing;

/// Moves the waiting samples into the trees. It reads the program's files, so it is for the library's own threads.
void sum_samples() noexcept;

/// Everything that has been sampled up to now.
FunctionsByPath read_functions();

void attach_functions(Snapshot& snapshot, const FunctionsByPath& functions);

/// For the child of a fork(), which has one thread. It does not touch the allocator.
void forget_functions() noexcept;

}  // namespace observatory::detail
