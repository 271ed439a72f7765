#pragma once

#include <unistd.h>

namespace observatory::detail {

/// Whether the main thread has ended by pthread_exit(), which takes this link with it. Also true without /proc.
inline bool has_main_thread_exited() noexcept {
  char ignored = 0;
  return readlink("/proc/self/exe", &ignored, 1) < 0;
}

}  // namespace observatory::detail
