// snapshot() and reset(). Only the reading of threads happens under the collector lock.
#include <observatory/snapshot.h>

#include "features/captures/slowest.h"
#include "collect/collector.h"
#include "recorder/describe.h"
#include "features/metrics/metric_list.h"
#include "features/trace/trace_reader.h"
#include "features/functions/function_trees.h"
#include "model/difference.h"
#include "recorder/hooks.h"
#include "features/memory/memory.h"
#include "recorder/process_state.h"
#include "recorder/suppress_recording.h"
#include "recorder/threads.h"
#include "recorder/registry/problems.h"

namespace observatory {
namespace detail {
namespace {

std::vector<ThreadStats> list_threads(std::vector<ThreadReading>& readings) {
  std::vector<ThreadStats> threads;
  threads.reserve(readings.size());
  for (ThreadReading& reading : readings) {
    threads.push_back({reading.id, reading.name.current(reading.id), std::move(reading.stack)});
  }
  return threads;
}

Snapshot take_snapshot(const SnapshotOptions& options, const CallbackValues& callbacks) {
  const bool with_functions = options.functions && !options.thread;
  const FunctionsByPath functions = with_functions ? read_functions() : FunctionsByPath{};
  Collected all = collect(options);
  if (!with_functions) all.functions_profiled_ns = 0;
  const std::vector<TreeRow> rows =
      options.thread ? rows_of(all.paths) : rows_of(all.paths, process_state.last_inherited_path + 1, last_path_id());
  Snapshot result;
  describe_process(result);
  fill_times(result, all);
  result.resets = all.resets;
  if (options.metrics) result.metrics = list_metrics(all.series, callbacks);
  result.problems = list_problems();
  if (all.baseline && !options.since_start) {
    auto since_start = std::make_shared<Snapshot>(result);
    since_start->phases = build_tree(rows, &PathTotals::ever);
    attach_functions(*since_start, functions);
    result.since_start = std::move(since_start);
    result.phases = build_tree(rows, &PathTotals::recent);
    attach_functions(result, functions);
    subtract_times(result, options.thread ? all.thread_baseline : *all.baseline, ExtremesCover::the_window);
    subtract_counts(result, *all.baseline);
  } else {
    result.phases = build_tree(rows, &PathTotals::ever);
    attach_functions(result, functions);
  }
  result.threads = list_threads(all.threads);
  if (options.slowest) result.slowest = list_slowest();
  if (options.trace) result.trace = read_trace(options);
  return result;
}

/// Empty but for the reason, as far as memory allows even that.
Snapshot failed_snapshot() noexcept {
  Snapshot result;
  try_allocating([&] {
    result.problems = list_problems();
    describe_process(result);
  });
  result.clock.clear();
  return result;
}

}  // namespace

Snapshot snapshot_with(const SnapshotOptions& options, const CallbackReader& reader) noexcept {
  if (is_reentered("snapshot()")) return {};
  {
    const SuppressRecording suppress;
    runtime_hooks.start_up();
  }
  // Closes this thread's phases that others have ended.
  ready_thread_if_any();
  CallbackValues callbacks;
  if (options.metrics && options.callbacks) {
    try_allocating([&] { callbacks = read_callbacks(WhichCallbacks::all, reader); });
  }

  Snapshot result;
  {
    const SuppressRecording suppress;
    const CallbackValues values = std::move(callbacks);
    if (!try_allocating([&] { result = take_snapshot(options, values); })) result = failed_snapshot();
  }
  count_as_live(result);
  return result;
}

}  // namespace detail

Snapshot snapshot(const SnapshotOptions& options) noexcept {
  return detail::snapshot_with(options, detail::read_on_this_thread);
}

void reset() noexcept {
  if (detail::is_reentered("reset()")) return;
  detail::CallbackValues totals;
  detail::try_allocating(
      [&] { totals = detail::read_callbacks(detail::WhichCallbacks::counters, detail::read_on_this_thread); });
  const detail::SuppressRecording suppress;
  const detail::CallbackValues values = std::move(totals);
  detail::runtime_hooks.start_up();
  detail::try_allocating([&] { detail::move_baseline(values); });
}

}  // namespace observatory
