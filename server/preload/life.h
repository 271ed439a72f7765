// The life of the preloaded library in one process. Threads: any.
#pragma once

namespace observatory::preload {

/// False in a process that has its own Observatory, in the child of a vfork() or a clone(), and after leave().
bool is_profiling() noexcept;

/// In the child of a fork() from a process that was profiling, once all fork handlers have run.
void follow_into_child() noexcept;

/// Writes the last dump before _exit() or exec(), which run no exit handlers. The process may go on after it.
void save_before_end(bool is_exec) noexcept;

/// The same, but it ends all that the library does here, and waits for its threads to go.
void leave() noexcept;

/// After an exec() has failed, or daemon() has returned. It keeps errno.
void go_on_after_exec() noexcept;

/// False in the child of a process that serves.
bool is_serving() noexcept;
/// The process that daemon() has made takes over its parent's page.
void serve_as_daemon() noexcept;

/// Tells `run` of a program that is about to start, if the library cannot reach it. False if there is no such program.
/// Also for a signal handler, and for the child of a vfork().
bool note_program(const char* name, bool searches_path, char* const* environment) noexcept;

}  // namespace observatory::preload
