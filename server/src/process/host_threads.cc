#include "process/host_threads.h"

#include <sys/stat.h>

#include <atomic>
#include <cstdlib>
#include <string>

#include "base/quiet_thread.h"
#include "process/proc_file.h"

namespace observatory::server_detail {

bool have_host_threads_ended() {
  // This link goes with the main thread, and looking at it takes no descriptor.
  if (struct stat root{}; ::stat("/proc/self/root", &root) == 0) return false;
  constexpr int thread_count_field = 20;
  const detail::QuietThreadCount own = detail::quiet_thread_count();
  const std::string status = read_proc_file("/proc/self/stat");
  // The main thread is counted until the process ends, as a zombie.
  return status.substr(status.rfind(')') + 1).starts_with(" Z") &&
         stat_field(status, thread_count_field) == own.running + 1 && detail::quiet_thread_count() == own;
}

void exit_for_host() noexcept {
  static constinit std::atomic<bool> exiting{false};
  if (!exiting.exchange(true)) std::exit(0);
}

}  // namespace observatory::server_detail
