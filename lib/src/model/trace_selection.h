// Parts of a trace. A lane that is left without calls is dropped.
#pragma once

#include <observatory/trace.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace observatory::detail {

/// Keeps the calls and incidents that overlap the time from `from_ns` on, each of them whole.
void keep_trace_since(Trace& trace, std::uint64_t from_ns);

/// Keeps the `limit` longest calls, which nest as all did, and gives the duration of the longest that it dropped.
/// Absent if it dropped none.
std::optional<std::uint64_t> keep_longest_calls(Trace& trace, std::size_t limit);

/// Keeps the paths that `matches` marks by index, with their ancestors and descendants, and what happened in those.
void keep_trace_paths(Trace& trace, const std::vector<bool>& matches);

}  // namespace observatory::detail
