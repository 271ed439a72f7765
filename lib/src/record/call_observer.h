#pragma once

#include <observatory/snapshot.h>

#include <cstdint>

#include "base/object_pool.h"
#include "clock/stamp.h"
#include "record/layout.h"
#include "record/shared_text.h"
#include "registry/names.h"
#include "registry/peak.h"

namespace observatory::detail {

struct ThreadState;

/// Is told what happens inside one call, a Capture. Its thread takes the general path meanwhile.
/// Threads: the one that runs that call, with recording suppressed.
class CallObserver : public Poolable {
 public:
  /// False if it would have to allocate inside a signal handler. It has then heard nothing.
  virtual bool enter(Name& name, Stamp now) noexcept = 0;
  virtual void leave(Stamp now, std::uint64_t duration_ns) noexcept = 0;
  /// The innermost phase goes away unfinished, with its Task.
  virtual void drop(Stamp now) noexcept = 0;
  /// The innermost phase has just come back with its Task.
  virtual void add_wait(std::uint64_t wait_ns) noexcept = 0;
  virtual void count(SeriesKey key, std::uint64_t amount) noexcept = 0;
  virtual void allocate(std::uint64_t bytes) noexcept = 0;
  virtual void add_peak(LiveBytes start, LiveBytes peak, const SharedText* detail) noexcept = 0;

  /// The observed call leaves its thread with a Task, and comes back on a thread with another timeline.
  virtual void suspend(Stamp now) noexcept = 0;
  virtual void resume(Stamp now, std::uint64_t wait_ns) noexcept = 0;

  /// Forgets all but the open phases, without touching the allocator. For the child of a fork().
  virtual void restart(Stamp now) noexcept = 0;

  /// Whether its memory is small enough to wait in a pool for the next call.
  [[nodiscard]] virtual bool is_worth_keeping() const noexcept = 0;

  /// The observed call has ended and is still the top frame of `thread`. `result`, if given, gets its tree.
  virtual void finish(const ThreadState& thread, std::uint64_t duration_ns, Snapshot* result) noexcept = 0;
};

}  // namespace observatory::detail
