#pragma once

#include <observatory/snapshot.h>

#include "process/host_calls.h"

namespace observatory::server_detail {

enum class WithMetrics : bool { no, yes };
enum class WithThreads : bool { no, yes };

/// snapshot(), with its callbacks read through call_host(). Threads: any. Throws std::bad_alloc.
Snapshot guarded_snapshot(SnapshotOptions options, const StopFlag& stopped, WithMetrics metrics = WithMetrics::yes,
                          WithThreads threads = WithThreads::yes);

}  // namespace observatory::server_detail
