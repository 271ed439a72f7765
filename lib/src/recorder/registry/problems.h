#pragma once

#include <observatory/snapshot.h>

#include <new>
#include <string_view>
#include <vector>

namespace observatory::detail {

enum class ProblemKind {
  depth_limit,
  repeat_limit,
  path_limit,
  overflow_limit,
  name_limit,
  series_limit,
  stack_limit,
  capture_limit,
  slowest_limit,
  ended_out_of_order,
  ended_on_other_thread,
  suspended_on_other_thread,
  open_at_thread_exit,
  stale_mark,
  metric_conflict,
  wrong_label_count,
  bad_labels,
  bad_bounds,
  negative_add,
  nan_value,
  unset_handle,
  reentered,
  signal_handler,
  callback_failed,
  callback_stuck,
  several_copies,
  bad_setting,
  clock_stepped_back,
  sampler_failed,
  thread_failed,
  profiling_declined,
  black_box_failed,
  out_of_memory,
};

/// Counts a problem under the words that its message quotes. Threads: any; it takes no lock and allocates nothing.
void record_problem(ProblemKind kind, std::string_view culprit = {}, std::string_view other = {}) noexcept;

std::vector<Problem> list_problems();

/// For the child of a fork(), which has one thread.
void forget_problems() noexcept;

/// What `action` returns, or `fallback` if it ran out of memory, which is counted.
template <class Result, class Action>
Result unless_out_of_memory(Result fallback, Action action) noexcept {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    record_problem(ProblemKind::out_of_memory);
    return fallback;
  }
}

/// Says whether `action` ran to its end.
template <class Action>
bool try_allocating(Action action) noexcept {
  return unless_out_of_memory(false, [&] {
    action();
    return true;
  });
}

}  // namespace observatory::detail
