// The phases of a program that marks none: one named after it, and under that one for each thread, by name.
// Threads: any.
#pragma once

#include <pthread.h>

namespace observatory::preload {

/// Before the core starts, so that a thread's row ends ahead of the core's own step at that thread's exit.
void prepare_rows() noexcept;

/// On the main thread, which gets its row too.
void open_program_row() noexcept;
void open_thread_row() noexcept;

/// The calling thread's, and on the main thread the program's.
void close_own_rows() noexcept;
/// Unless it has them.
void reopen_own_rows() noexcept;

/// After a thread has been given a name.
void rename_row(pthread_t thread, const char* name) noexcept;

/// In the child of a fork(), whose profiling this starts.
void keep_only_own_row() noexcept;

/// Whether the program has no thread with a row but one.
bool has_one_thread() noexcept;

}  // namespace observatory::preload
