#pragma once

#include <observatory/snapshot.h>

#include <memory>
#include <span>

#include "recorder/call_list.h"

namespace observatory::detail {

/// The trace as of now, with the calls of these kept runs. Threads: any, with recording suppressed.
Trace read_trace(const SnapshotOptions& options, std::span<const std::shared_ptr<const CallList>> runs);

}  // namespace observatory::detail
