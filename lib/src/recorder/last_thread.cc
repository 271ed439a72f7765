#include "recorder/last_thread.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "recorder/process_state.h"
#include "recorder/thread_list.h"

namespace observatory::detail {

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
