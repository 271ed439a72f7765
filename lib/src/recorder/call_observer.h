#pragma once

#include <observatory/snapshot.h>

#include <cstdint>

#include "recorder/call_log.h"
#include "recorder/clock/stamp.h"

namespace observatory::detail {

struct ThreadState;

/// Reads its thread's log for as long as one call, a Capture, is open.
/// Threads: the one that runs that call, with recording suppressed.
class CallObserver {
 public:
  CallObserver() noexcept = default;
  CallObserver(const CallObserver&) = delete;
  CallObserver& operator=(const CallObserver&) = delete;
  virtual ~CallObserver() = default;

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

  /// The observed call has ended and is still the top frame of `thread`. `result`, if given, gets its tree.
  /// Says whether this object's memory is small enough to keep for the next call.
  virtual bool finish(ThreadState& thread, Stamp now, std::uint64_t duration_ns, Snapshot* result) noexcept = 0;

  enum class State : std::uint8_t { unread, reading, failed };

  const CallLog::Word* unread = nullptr;
  /// While it is `unread`, a call that its name's RunThreshold rejects can end without finish().
  State state = State::failed;
};

}  // namespace observatory::detail
