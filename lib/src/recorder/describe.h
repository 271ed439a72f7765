#pragma once

#include <observatory/snapshot.h>

#include "recorder/registry/names.h"

namespace observatory::detail {

/// An empty one is none. Threads: any, with recording suppressed.
void set_process_label(std::string_view label) noexcept;

/// Fills in the process, the clock, the moment and the cost of a phase. Threads: any, with recording suppressed.
void describe_process(Snapshot& snapshot);

/// The same for a run of the Capture `name`, in which a phase costs more.
void describe_run(Snapshot& snapshot, Name& name);

}  // namespace observatory::detail
