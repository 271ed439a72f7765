#pragma once

#include <observatory/snapshot.h>

#include <cstdint>

#include "base/object_pool.h"
#include "recorder/call_log.h"
#include "recorder/clock/stamp.h"

namespace observatory::detail {

struct ThreadState;

/// Reads its thread's log for as long as one call, a Capture, is open.
/// Threads: the one that runs that call, with recording suppressed.
class CallObserver : public Poolable {
 public:
  /// Moves `unread` to the end of the log, and says whether it got there. It stops short where it would have to
  /// allocate inside a signal handler.
  virtual bool catch_up(ThreadState& thread) noexcept = 0;

  /// It has missed an event, so its call goes on as a plain phase.
  virtual void give_up() noexcept = 0;

  /// The observed call leaves its thread with a Task, and comes back on a thread with another timeline.
  virtual void suspend(ThreadState& thread, Stamp now) noexcept = 0;
  virtual void resume(Stamp now, std::uint64_t wait_ns) noexcept = 0;

  /// As LogEvent::restart, for one that is suspended.
  virtual void restart(Stamp now) noexcept = 0;

  /// Whether finish() would have nothing to do for a call that ends so, and would say that this object may be kept.
  /// It takes no lock and allocates nothing, so it needs no more than a FastPathGuard.
  [[nodiscard]] virtual bool can_discard(const ThreadState& thread, Stamp now,
                                         std::uint64_t duration_ns) const noexcept = 0;

  /// The observed call has ended and is still the top frame of `thread`. `result`, if given, gets its tree.
  /// Says whether this object's memory is small enough to wait in a pool for the next call.
  virtual bool finish(ThreadState& thread, Stamp now, std::uint64_t duration_ns, Snapshot* result) noexcept = 0;

  const CallLog::Word* unread = nullptr;
};

}  // namespace observatory::detail
