#pragma once

#include <observatory/snapshot.h>

namespace observatory::detail {

/// The trace as of now. Threads: any, with recording suppressed.
Trace read_trace(const SnapshotOptions& options);

}  // namespace observatory::detail
