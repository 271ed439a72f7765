#pragma once

#include <observatory/snapshot.h>

#include <string_view>

namespace observatory::detail {

/// Fills in the process, the clock, the moment and the cost of a phase. Threads: any, unobserved.
void describe_process(Snapshot& snapshot);

/// What drives the wall time: "manual", "tsc" or "steady".
std::string_view wall_clock_name() noexcept;

}  // namespace observatory::detail
