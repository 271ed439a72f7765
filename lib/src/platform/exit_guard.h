// A program with one thread may call exit() from a signal handler that has interrupted malloc(), and still end, since
// glibc locks its heap only once there are more. With a thread of ours, the first destructor or exit handler that frees
// memory would wait for that lock for ever, and most of those are not ours to change. So when exit() comes to wait for
// it, the guard flushes the C streams and ends the process with exit()'s status. Threads: any.
#pragma once

#include <observatory/detail/config.h>

namespace observatory::detail {

/// Call it before starting a thread. It acts only on the main thread: a host that calls from another has locks anyway.
void guard_exit() noexcept;

/// Whether the main thread is inside exit(). It is true before the first static is destroyed, but only under the guard.
bool exit_has_begun() noexcept;

/// Whether that thread then held the allocator's lock, so that any thread which allocates or frees may hang.
OBS_DETAIL_API bool exit_interrupted_allocator() noexcept;

}  // namespace observatory::detail
