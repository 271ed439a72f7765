#include <observatory/settings.h>
#include <observatory/testing.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "base/locks.h"
#include "collect/collector.h"
#include "recorder/black_box.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/describe.h"
#include "recorder/process_state.h"
#include "recorder/registry/limits.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_list.h"
#include "recorder/threads.h"
#include "runtime/change_setting.h"
#include "runtime/start_up.h"

namespace observatory {
namespace {

using detail::change_setting;

std::size_t checked_limit(std::size_t value, std::size_t most, std::string_view name, std::string_view remedy) {
  if (value < 1 || value > most) detail::record_problem(detail::ProblemKind::bad_setting, name, remedy);
  return std::clamp<std::size_t>(value, 1, most);
}

}  // namespace

void set_enabled(bool enabled) noexcept {
  if (detail::is_reentered("set_enabled()")) return;
  const detail::SuppressRecording suppress;
  detail::start_up();
  if (enabled) {
    detail::set_mode(obs_detail_switched_on, true);
    return;
  }
  detail::set_mode(obs_detail_switched_on, false);
  // A counter looks at the switch only after it has missed its cell.
  detail::all_threads.for_each([](detail::ThreadState& thread) {
    for (detail::Page& page : thread.cached_pages) page = detail::empty_page();
  });
}

void set_clock(Clock clock) noexcept {
  if (detail::is_reentered("set_clock()")) return;
  change_setting({detail::Setting::clock}, [&] {
    // What has been recorded so far is priced on the clock that it was recorded with.
    if (clock != detail::process_state.clock) detail::try_allocating([] { detail::collect({.threads = false}, {}); });
    detail::process_state.clock = clock;
  });
}

void set_limits(const Limits& limits) noexcept {
  // Ids are 32 bits wide.
  constexpr std::size_t most = 1'000'000'000;
  constexpr std::string_view remedy = "Use 1 to 1,000,000,000.";
  // Each level is three levels of JSON, and jq 1.6 reads 256.
  detail::limits.depth = checked_limit(limits.depth, 80, "Limits::depth", "Use 1 to 80.");
  detail::limits.repeats = checked_limit(limits.repeats, most, "Limits::repeats", remedy);
  detail::limits.paths = checked_limit(limits.paths, most, "Limits::paths", remedy);
  detail::limits.names = checked_limit(limits.names, most, "Limits::names", remedy);
  detail::limits.series = checked_limit(limits.series, most, "Limits::series", remedy);

  constexpr std::size_t least_trace_bytes = std::size_t{256} << 10;
  constexpr std::size_t most_trace_bytes = std::size_t{1} << 30;
  const std::size_t trace_bytes =
      limits.trace_bytes == 0 ? 0 : std::clamp(limits.trace_bytes, least_trace_bytes, most_trace_bytes);
  if (trace_bytes != limits.trace_bytes) {
    detail::record_problem(detail::ProblemKind::bad_setting, "Limits::trace_bytes", "Use zero, or 256 KiB to 1 GiB.");
  }
  if (detail::is_reentered("set_limits()")) return;
  change_setting({detail::Setting::trace_bytes}, [&] { detail::limits.trace_bytes = trace_bytes; });
}

void set_budget(std::string_view phase, std::chrono::nanoseconds budget) noexcept {
  if (detail::is_reentered("set_budget()")) return;
  change_setting({detail::Setting::budgets}, [&] {
    if (budget.count() < 0) {
      return detail::record_problem(detail::ProblemKind::bad_setting,
                                    "The negative budget of \"" + std::string(phase) + '"',
                                    "Use zero to remove a budget.");
    }
    if (!detail::set_name_budget(phase, static_cast<std::uint64_t>(budget.count()))) {
      return detail::record_problem(detail::ProblemKind::bad_setting, "The budget of \"" + std::string(phase) + '"',
                                    "Use 100 patterns at most.");
    }
    ++detail::process_state.budget_changes;
    if (budget.count() != 0) detail::process_state.has_budgets = true;
  });
}

void set_idle(std::string_view phase) noexcept {
  if (detail::is_reentered("set_idle()")) return;
  change_setting({detail::Setting::budgets}, [&] {
    detail::set_name_idle(phase);
    ++detail::process_state.budget_changes;
  });
}

void set_label(std::string_view label) noexcept {
  if (detail::is_reentered("set_label()")) return;
  const detail::SuppressRecording suppress;
  detail::start_up();
  const std::lock_guard lock(detail::locks->settings);
  detail::set_process_label(label);
  detail::note_process();
}

void set_thread_name(std::string_view name) noexcept {
  detail::ThreadState* thread = detail::compiled_in ? detail::ready_thread() : nullptr;
  if (thread == nullptr) return;
  const detail::SuppressRecording suppress;
  const std::lock_guard lock(detail::locks->registry);
  thread->name.emplace(name);
  thread->named_by_host = true;
  detail::note_thread(*thread);
}

testing::ManualClock::ManualClock() noexcept { change_setting({}, detail::start_manual_clock); }

testing::ManualClock::~ManualClock() { change_setting({}, detail::stop_manual_clock); }

void testing::ManualClock::advance(std::chrono::nanoseconds step) noexcept {
  {
    const detail::SuppressRecording suppress;
    detail::advance_manual_clock(step.count());
  }
  detail::request_from_all_threads(detail::check_in);
}

}  // namespace observatory
