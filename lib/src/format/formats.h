// One writer for each Format. Each throws std::bad_alloc when memory runs out.
#pragma once

#include <observatory/snapshot.h>

#include "format/outline.h"
#include "format/zone_text.h"

namespace observatory::detail {

void write_json(ZoneText& out, const Snapshot& snapshot);
void write_trace_events(ZoneText& out, const Snapshot& snapshot);
void write_tree(ZoneText& out, const Outline& outline);
void write_flat(ZoneText& out, const Outline& outline);
void write_pipeline(ZoneText& out, const Outline& outline);
void write_nvp(ZoneText& out, const Outline& outline);
void write_folded(ZoneText& out, const Outline& outline, bool with_functions);
/// The part of the tree report on what set_profiling() found.
void write_profiling(ZoneText& out, const Outline& outline);
void write_waits(ZoneText& out, const Outline& outline);
void write_heap(ZoneText& out, const Outline& outline);
/// A line for each cycle of threads that wait for each other's mutexes.
void write_deadlocks(ZoneText& out, const Snapshot& snapshot);
/// For the table of threads: "lock, held by a/b on thread 7, for 2 s, in main > find".
std::string present_wait_text(const ThreadWait& wait);
/// "lock, held by a/b".
std::string wait_text(const WaitStats& wait);
/// The part on the slowest runs and the incidents.
void write_slow_calls(ZoneText& out, const Outline& outline);

}  // namespace observatory::detail
