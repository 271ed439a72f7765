// Threads: any, with recording suppressed.
#pragma once

#include <cstdint>
#include <string>

#include "recorder/thread_state.h"

namespace observatory::detail {

/// A thread's name as the library last heard it.
struct ThreadName {
  static ThreadName of(const ThreadState& thread);

  /// What the host gave it, else what the operating system calls it now: a thread is often named after its first
  /// record, or by another thread. It may read a file.
  [[nodiscard]] std::string current(std::uint64_t thread_id) const;

  std::string text;
  bool given_by_host = false;
};

}  // namespace observatory::detail
