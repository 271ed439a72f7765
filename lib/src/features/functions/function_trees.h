// Names the functions in sampled stacks, and sums them in a tree for each path. Threads: any, with recording
// suppressed.
#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <unordered_map>

#include "model/functions.h"

namespace observatory::detail {

using FunctionsByPath = std::unordered_map<std::uint32_t, Functions>;

/// Moves the waiting samples into the trees. It reads the program's files, so it is for the library's own threads.
void sum_samples() noexcept;

/// Everything that has been sampled up to now.
FunctionsByPath read_functions();

void attach_functions(Snapshot& snapshot, const FunctionsByPath& functions);

/// For the child of a fork(), which has one thread. It does not touch the allocator.
void forget_functions() noexcept;

}  // namespace observatory::detail
