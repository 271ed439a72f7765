#pragma once

namespace observatory {
struct Snapshot;
}

namespace observatory::detail {

struct ThreadState;

/// What recording needs from the layers above it. Call each with recording suppressed.
struct RuntimeHooks {
  /// Starts the library unless it has started. Call it before taking any lock.
  void (*start_up)() noexcept;
  /// Takes over the state of the calling thread, which is exiting.
  void (*retire_thread)(ThreadState& thread) noexcept;
  /// Tells that this process records, at a thread's first record and after a fork().
  void (*start_reports)() noexcept;
  /// Keeps the process as of a reset() in its black box.
  void (*note_baseline)(const Snapshot& baseline);
  /// Changes the settings that a fork() has left to change, before a thread follows them.
  void (*settle_settings)() noexcept;
};

/// A constant that runtime/ defines. So it is set before any constructor runs, and a static link that records anything
/// gets the runtime too.
extern const RuntimeHooks runtime_hooks;

}  // namespace observatory::detail
