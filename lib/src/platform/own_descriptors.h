// Keeps the files that the library's threads open out of the host's table of descriptors. A program that has one thread
// may count on the next free number, or dup2() onto any, and would then lose its file to our close().
// Threads: any.
#pragma once

#include <functional>

namespace observatory::detail {

/// For a host that knows nothing of the library's threads. Without this call, the next two just run `job`.
void keep_descriptors_apart() noexcept;

/// On a quiet thread, `job` runs on a companion thread that has a table of its own, with none of the host's
/// descriptors. The quiet thread keeps the host's table, since exit() may run on it.
void with_own_descriptors(const std::function<void()>& job);

/// For a part of such a job that needs the host's table.
void with_hosts_descriptors(const std::function<void()>& job);

/// For a quiet thread, before it ends.
void end_companion_thread() noexcept;

}  // namespace observatory::detail
