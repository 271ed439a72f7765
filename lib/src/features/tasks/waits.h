// The time that each path has spent suspended in a Task, and its calls that are suspended now.
// Threads: any, with recording suppressed.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "recorder/thread_state.h"
#include "recorder/registry/path_totals.h"

namespace observatory::detail {

/// The sum of some WaitCells.
struct WaitEvents {
  std::uint64_t calls = 0;
  WideSum::Reading moments;
  bool unread = false;  ///< One of them changed too fast to be read.

  WaitEvents& operator+=(const WaitEvents& other) noexcept;
};

struct PathWaits {
  WaitEvents suspensions;
  WaitEvents resumptions;

  PathWaits& operator+=(const PathWaits& other) noexcept;
};

/// By path id.
using WaitsByPath = std::unordered_map<std::uint32_t, PathWaits>;

void read_waits(const ThreadState& thread, WaitsByPath& waits);

/// Reads every thread, and adds the result to `paths`. It errs on the low side.
void add_waits(TotalsByPath& paths);

}  // namespace observatory::detail
