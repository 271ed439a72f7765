#pragma once

#include <observatory/snapshot.h>

#include "recorder/layout.h"

namespace observatory::detail {

struct Name;
struct ThreadState;

/// What recording needs from the layers above it. Call each with recording suppressed.
struct RuntimeHooks {
  /// Starts the library unless it has started. Call it before taking any lock.
  void (*start_up)() noexcept;
  /// Takes over the state of the calling thread, which is exiting.
  void (*retire_thread)(ThreadState& thread) noexcept;
  /// Ends a call that is not open on the calling thread.
  void (*end_on_owner_thread)(Token token);
  /// Starts the sampled clock's thread unless it runs.
  void (*start_sampler)() noexcept;
  /// Starts the threads and the timer that the settings ask for, at a thread's first record and after a fork().
  void (*start_background_work)(ThreadState& thread) noexcept;
  /// Fills in the process, the clock, the moment and the cost of a phase inside a Capture.
  void (*describe_run)(Snapshot& snapshot, Name& name);
};

/// A constant that runtime/ defines. So it is set before any constructor runs, and a static link that records anything
/// gets the runtime too.
extern const RuntimeHooks runtime_hooks;

}  // namespace observatory::detail
