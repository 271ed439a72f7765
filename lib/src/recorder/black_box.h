// The black box: with OBSERVATORY_BLACK_BOX, the cells are in a file that outlives the process. This makes the file,
// and tells in its notes what only the recorder knows. Threads: any, with recording suppressed, unless it says
// otherwise.
#pragma once

#include <string>
#include <string_view>

#include "recorder/registry/path_totals.h"

namespace observatory::detail {

struct ThreadState;

/// Reads the environment, and has cells come from the box from now on. Called once, by start_up(), like the next.
void prepare_black_box() noexcept;
/// Makes the file, once the process has started.
void open_black_box() noexcept;

/// Makes a file of its own for the child of a fork(), which has its own memory and has started again from zero.
void reopen_black_box_in_child() noexcept;

/// Whether this process has been asked for one, and has a path for it. It may have failed.
bool wants_black_box() noexcept;
/// Where a dump beside the file goes.
std::string black_box_dump_path();

/// Lists a problem, once, if the file is gone.
void check_black_box() noexcept;

/// The process is exiting. It may run in a signal handler.
void mark_black_box_exited() noexcept;
/// Whether the file can tell of the process as it is.
bool has_whole_black_box() noexcept;
/// After a dump has been written in its place.
void remove_black_box() noexcept;
/// Neither this process nor its children write anything more to the folder.
void give_up_black_box() noexcept;

/// The process has recorded something.
void mark_black_box_recording() noexcept;
/// After a change of the label, of the clock or of what is profiled. Under the settings lock.
void note_process() noexcept;
/// After a change of a budget.
void note_budgets() noexcept;
/// When a thread is new or has a new name. Threads: its owner.
void note_thread(ThreadState& thread) noexcept;
/// What all exited threads have recorded of a path, as of the retirement that is under way. Under the retired lock.
void note_retired_path(std::uint32_t id, const PathTotals& totals) noexcept;
/// Puts those totals, and the features', in the place of the thread's cells. Under the retired lock.
void note_retirement(ThreadState& thread) noexcept;

}  // namespace observatory::detail
