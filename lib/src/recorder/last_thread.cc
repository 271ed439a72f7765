#include "recorder/last_thread.h"

#include <array>
#include <optional>
#include <string_view>

#include "platform/kernel_file.h"
#include "collect/retired.h"
#include "recorder/process_state.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

/// Nothing if /proc cannot be read.
std::optional<bool> has_main_thread_exited() noexcept {
  std::array<char, 64> buffer{};
  const std::string_view status = read_kernel_line("/proc/self/stat", buffer);
  if (status.empty()) return std::nullopt;
  return status.substr(status.rfind(')') + 1).starts_with(" Z");
}

}  // namespace

OBS_DETAIL_TLS bool starts_no_threads = false;

bool still_runs(const ThreadState& thread) noexcept {
  if (thread.id != static_cast<std::uint64_t>(process_state.pid)) return !has_exited(thread);
  // The kernel keeps the main thread, as a zombie, until the process ends.
  return !thread.exited && !(thread.attached_during_exit && has_main_thread_exited().value_or(false));
}

bool any_thread_records() noexcept {
  bool found = false;
  all_threads.for_each([&](const ThreadState& thread) { found = found || still_runs(thread); });
  return found;
}

bool may_be_last_thread() noexcept { return !any_thread_records() && has_main_thread_exited().value_or(true); }

}  // namespace observatory::detail
