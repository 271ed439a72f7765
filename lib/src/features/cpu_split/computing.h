// Computing is the self time that passed while `cpu` was on, less the waits that were found in it.
// Threads: any, with recording suppressed.
#pragma once

#include "features/cpu_split/off_cpu_meter.h"
#include "recorder/registry/path_totals.h"
#include "recorder/thread_reading.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// Notes the thread's self times if `cpu` has been switched since it last did.
void note_cpu_switch(ThreadState& thread, OffCpuMeter& meter);

/// Adds the thread's computing, blocked and preempted time. Each errs on the low side while its phase runs.
void add_split(const ThreadReading& reading, const OffCpuMeter& meter, TotalsByPath& paths);

}  // namespace observatory::detail
