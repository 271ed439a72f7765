#pragma once

#include <observatory/snapshot.h>

namespace observatory::detail {

/// Fills in the process, the clock, the moment and the cost of a phase. Threads: any, with recording suppressed.
void describe_process(Snapshot& snapshot);

}  // namespace observatory::detail
