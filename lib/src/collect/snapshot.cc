// snapshot() and reset(). Only the reading of threads happens under the collector lock.
#include <observatory/snapshot.h>

#include <memory>

#include "collect/collector.h"
#include "model/difference.h"
#include "model/tree_walk.h"
#include "recorder/describe.h"
#include "recorder/hooks.h"
#include "recorder/process_state.h"
#include "recorder/registry/problems.h"
#include "recorder/suppress_recording.h"
#include "recorder/threads.h"

namespace observatory {
namespace detail {
namespace {

/// Prepares each feature's part of a snapshot, and has `take(readers)` go on with recording suppressed. Says whether
/// memory sufficed.
template <class Take>
bool with_feature_readers(const SnapshotRequest& request, Take take) noexcept {
  FeatureReaders readers;
  const auto make_readers = [&] {
    const SuppressRecording suppress;
    runtime_hooks.start_up();
    process_state.has_been_read = true;
    for (const Feature* feature : features_in_use) {
      if (auto reader = feature == nullptr ? nullptr : feature->make_reader(request))
        readers.push_back(std::move(reader));
    }
  };
  const bool has_readers = try_allocating(make_readers);
  // Closes this thread's phases that others have ended.
  ready_thread_if_any();
  for (const auto& reader : readers) try_allocating([&] { reader->ask_host(); });
  const SuppressRecording suppress;
  const FeatureReaders freed_while_suppressed = std::move(readers);
  return has_readers && try_allocating([&] { take(freed_while_suppressed); });
}

Snapshot take_snapshot(const SnapshotOptions& options, const FeatureReaders& readers) {
  Collection all = collect(options, readers);
  Snapshot result =
      snapshot_of(all, options.thread ? rows_of(all.paths)
                                      : rows_of(all.paths, process_state.last_inherited_path + 1, last_path_id()));
  describe_process(result);
  for (const auto& reader : readers) reader->fill_sums(result);
  result.problems = list_problems();
  if (all.baseline && !options.since_start) {
    result.since_start = std::make_shared<Snapshot>(copy_of(result));
    use_recent_extremes(result.phases, all.paths);
    subtract_times(result, *all.times_baseline, ExtremesCover::the_window);
    subtract_counts(result, *all.baseline);
  }
  result.threads.reserve(all.threads.size());
  for (ListedThread& thread : all.threads) {
    result.threads.push_back({thread.id, thread.name.current(thread.id), std::move(thread.stack)});
  }
  for (const auto& reader : readers) reader->fill_lists(result, all);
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

Snapshot requested_snapshot(const SnapshotRequest& request) noexcept {
  if (is_reentered("snapshot()")) return {};
  Snapshot result;
  if (!with_feature_readers(request,
                            [&](const FeatureReaders& readers) { result = take_snapshot(request.options, readers); })) {
    const SuppressRecording suppress;
    result = failed_snapshot();
  }
  for_each_feature(&Feature::hand_over, result);
  return result;
}

}  // namespace

Snapshot snapshot_with(const SnapshotOptions& options, const CallbackReader& reader) noexcept {
  return requested_snapshot({options, &reader});
}

}  // namespace detail

Snapshot snapshot(const SnapshotOptions& options) noexcept { return detail::requested_snapshot({options}); }

void reset() noexcept {
  if (detail::is_reentered("reset()")) return;
  detail::with_feature_readers({.options = {}, .is_baseline = true}, detail::move_baseline);
}

}  // namespace observatory
