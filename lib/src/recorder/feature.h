// What the recorder, the collector and the runtime ask of a feature. Each step does nothing unless it is overridden,
// and runs with recording suppressed unless it says otherwise.
#pragma once

#include <observatory/settings.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/callback_reader.h"
#include "features/table.h"
#include "recorder/clock/stamp.h"
#include "recorder/registry/path_totals.h"

namespace observatory::detail {

class CallList;
class ThreadReading;
struct ThreadState;

/// What one snapshot is to have.
struct SnapshotRequest {
  SnapshotOptions options;
  const CallbackReader* callback_reader = nullptr;  ///< Null to read them on this thread.
  bool is_baseline = false;                         ///< It is for reset(), so only its sums matter.
};

/// One pass over all threads.
struct Collected {
  TotalsByPath paths;
  Snapshot times;  ///< Only its own times and the count of resets are set.
  /// Calls that features keep by themselves, for a snapshot with the trace.
  std::vector<std::shared_ptr<const CallList>> kept_calls;
};

/// One feature's part of one snapshot, in the order of its steps. Any may throw std::bad_alloc.
class FeatureReader {
 public:
  virtual ~FeatureReader() = default;

  /// May run the host's code: recording is on, and no lock is held.
  virtual void ask_host() {}
  /// Adds what only all threads together can tell. Under the collector lock.
  virtual void complete(Collected& /*all*/) {}
  /// Fills in what reset() takes a baseline of. The snapshot has its phases.
  virtual void fill_sums(Snapshot& /*snapshot*/) {}
  /// Fills in the rest.
  virtual void fill_lists(Snapshot& /*snapshot*/, const Collected& /*all*/) {}
};

/// The time of one call, with the phases inside it. All are zero if it was not measured.
struct CallSplit {
  [[nodiscard]] bool is_measured() const noexcept { return computing_ns + blocked_ns + preempted_ns != 0; }

  std::uint64_t computing_ns = 0;
  std::uint64_t blocked_ns = 0;
  std::uint64_t preempted_ns = 0;
};

enum class Setting { clock, profiling, trace_bytes, budgets };

/// A feature's one object, which has no state and is never destroyed.
class Feature {
 public:
  // The process. Threads: any.

  /// The setting has changed, or has its first value. Under the settings lock. It may throw std::bad_alloc.
  virtual void apply_setting(Setting /*changed*/) const {}
  /// Clears its switch if that needs a library which this program does not link.
  virtual void keep_linked(Profiling& /*switches*/) const noexcept {}
  /// The child of a fork() starts from zero. It has one thread, and must not touch the allocator.
  virtual void restart_in_child() const noexcept {}
  /// Under the collector lock, before the baseline is taken.
  virtual void reset() const noexcept {}

  // One thread. Threads: its owner.

  /// At its first record, and at the first after a setting has changed or the process has forked.
  virtual void follow_settings(ThreadState& /*thread*/) const noexcept {}
  /// It has been left a request, and is about to act on it. This may be in a signal handler, like the next three.
  virtual void notice_request(ThreadState& /*thread*/) const noexcept {}
  /// Its innermost call, which has one of `feature_marks`, ends after `duration_ns`.
  virtual void end_marked_call(ThreadState& /*thread*/, std::uint64_t /*duration_ns*/) const noexcept {}
  /// Its innermost call stops running here, perhaps after `long_call_ns` or more.
  virtual void end_long_turn(ThreadState& /*thread*/, Stamp /*now*/) const noexcept {}
  /// Its innermost call ends past its budget.
  virtual void end_overrun(ThreadState& /*thread*/, Stamp /*now*/, std::uint64_t /*budget_ns*/) const noexcept {}
  /// Fills in the split of its innermost call, which is ending. This too may be in a signal handler.
  virtual void split_call(const ThreadState& /*thread*/, Stamp /*now*/, CallSplit& /*split*/) const noexcept {}
  virtual void exit_thread(ThreadState& /*thread*/) const noexcept {}
  /// The snapshot becomes the host's, on the calling thread. Recording is on.
  virtual void hand_over(Snapshot& /*snapshot*/) const noexcept {}

  // Reading. Threads: any. These may throw std::bad_alloc.

  /// Adds what one thread has recorded. It may be running, or about to be retired.
  virtual void read_thread(const ThreadReading& /*reading*/, TotalsByPath& /*paths*/) const {}
  /// For a snapshot of that thread alone, adds its share of what FeatureReader::complete() adds for all.
  virtual void complete_thread(const ThreadState& /*thread*/, TotalsByPath& /*paths*/) const {}
  /// Does all of retire() that can fail. Both run under the retired lock.
  virtual void prepare_to_retire(ThreadState& /*thread*/) const {}
  /// Keeps what else is to outlive a thread that has exited.
  virtual void retire(ThreadState& /*thread*/) const noexcept {}
  /// Null if it has nothing for this snapshot. The request outlives it.
  [[nodiscard]] virtual std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& /*request*/) const {
    return nullptr;
  }

 protected:
  ~Feature() = default;
};

#define OBS_DECLARE_FEATURE(name, joins) const Feature& name##_feature() noexcept;
OBS_FEATURES(OBS_DECLARE_FEATURE)
#undef OBS_DECLARE_FEATURE

/// By row of the table. Null until a feature is in use.
inline constinit std::array<std::atomic<const Feature*>, feature_count> features_in_use{};

/// Call it before the feature first records or keeps anything. Threads: any.
inline void use_feature(FeatureId id, const Feature& feature) noexcept {
  std::atomic<const Feature*>& place = features_in_use[static_cast<std::size_t>(id)];
  if (place == nullptr) place = &feature;
}

/// Takes one step of every feature in use, in the table's order.
template <class Step, class... Arguments>
void for_each_feature(Step step, Arguments&&... arguments) {
  for (const Feature* feature : features_in_use) {
    if (feature != nullptr) (feature->*step)(arguments...);
  }
}

}  // namespace observatory::detail
