#pragma once

#include <observatory/snapshot.h>

#include "process/host_calls.h"

namespace observatory::server_detail {

/// snapshot(), with its callbacks read through call_host(). Threads: any. Throws std::bad_alloc.
Snapshot guarded_snapshot(const SnapshotOptions& options, const StopFlag& stopped);

}  // namespace observatory::server_detail
