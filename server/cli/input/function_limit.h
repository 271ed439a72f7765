// Keeps a sum's trees of functions within a number of entries.
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>

namespace observatory::cli {

/// The entries in all trees, but for those named `(overflow)`.
std::size_t count_functions(const Snapshot& snapshot);

/// Keeps at most the `limit` costliest entries, and sums the others as `(overflow)` under their callers. Says how
/// many went.
std::size_t keep_costliest_functions(Snapshot& snapshot, std::size_t limit);

}  // namespace observatory::cli
