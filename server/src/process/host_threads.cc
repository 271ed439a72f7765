#include "process/host_threads.h"

#include <array>
#include <filesystem>

#include "base/kernel_file.h"
#include "base/main_thread.h"

namespace observatory::server_detail {

bool have_host_threads_ended() noexcept {
  if (!detail::has_main_thread_exited()) return false;
  try {
    // The main thread stays listed until the process ends.
    const std::filesystem::path main_thread = std::filesystem::read_symlink("/proc/self");
    for (const std::filesystem::path& thread : std::filesystem::directory_iterator("/proc/self/task")) {
      if (thread.filename() == main_thread) continue;
      // One that ended meanwhile has no name and counts as the host's, since it may have started another.
      std::array<char, 16> name{};
      if (!detail::read_kernel_line((thread / "comm").c_str(), name).starts_with("obs-")) return false;
    }
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace observatory::server_detail
