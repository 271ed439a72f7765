#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace observatory::detail {

/// A time on the timeline of `snapshot`, as one since the start of `merged`, which is no later.
std::uint64_t on_merged_timeline(std::uint64_t ns, const Snapshot& snapshot, const ProcessInfo& merged) noexcept;

/// Every lane and incident on the timeline of `merged`, each process with a pid of its own. Absent if no snapshot has
/// a trace.
std::optional<Trace> merge_traces(const std::vector<Snapshot>& snapshots, const ProcessInfo& merged);

}  // namespace observatory::detail
