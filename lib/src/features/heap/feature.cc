// Which phases and functions hold the heap. observatory::heap picks the blocks.
#include <algorithm>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>

#include "features/heap/heap_samples.h"
#include "features/heap/heap_sums.h"
#include "platform/heap_wrappers.h"
#include "platform/own_descriptors.h"
#include "platform/pages.h"
#include "platform/quiet_thread.h"
#include "recorder/feature.h"
#include "recorder/per_process.h"
#include "recorder/periodic_thread.h"
#include "recorder/profiling_switch.h"
#include "recorder/stacks/attach_by_path.h"
#include "recorder/stacks/has_profiler.h"
#include "recorder/suppress_recording.h"
#include "recorder/threads.h"

namespace observatory::detail {
namespace {

constexpr std::chrono::milliseconds heap_summing_interval{100};
// With each so many live samples, blocks are picked half as often. So a heap of a terabyte still fits.
constexpr std::size_t live_blocks_per_halving = 6000;

constinit ProfilingSwitch heap_switch;
constinit std::atomic<HeapSamples*> heap_samples{nullptr};  // Made when it is first on, and never freed.
constinit PerProcess<HeapSums> heap_sums;                   // Under the slow features' lock.

bool note_allocation(const void* block, std::uint64_t weight, const StartFrame& wrapper, const void* caller) noexcept {
  if (!heap_switch.is_on() || SuppressRecording::active() || is_quiet_thread()) return false;
  if (&is_preloaded_code != nullptr && is_preloaded_code(caller)) return false;
  const SuppressRecording keep_errno;
  const ThreadState* thread = state_in_signal_handler();
  const HeapOwner owner = thread == nullptr ? HeapOwner{&root_path, raw_thread_name()}
                                            : HeapOwner{thread->top.get()->node.get()->path, std::nullopt};
  return heap_samples.load()->add(block, weight, owner, wrapper, caller);
}

std::uint64_t take_sample(const void* block) noexcept { return heap_samples.load()->take(block); }

bool settle_sample(const void* block, std::uint64_t sample, bool is_live) noexcept {
  return heap_samples.load()->settle(block, sample, is_live);
}

constinit HeapListener listener_of_heap{note_allocation, take_sample, settle_sample, least_mean_bytes};

void sum_heap() noexcept {
  const SuppressRecording suppress;
  HeapSamples& samples = *heap_samples;
  with_own_descriptors([&] {
    const SuppressRecording suppress_there;
    const std::lock_guard lock(locks->slow_features);
    try_allocating([&] { heap_sums.get().update(samples); });
  });
  listener_of_heap.mean_bytes = least_mean_bytes << samples.live_blocks() / live_blocks_per_halving;
  if (samples.has_lost_some()) {
    decline_profiling("Some samples of the heap found no room, so its figures are too low",
                      "It holds 65,536 of them, and makes room ten times a second.");
  }
}

void tend_heap() noexcept;
constinit PeriodicThread heap_thread("obs-heap", tend_heap, PeriodicThread::Serves::every_thread);

void tend_heap() noexcept {
  sum_heap();
  heap_samples.load()->allow_more_walks();
  // A thread's first record may have asked for it just as the switch went off.
  const SuppressRecording suppress;
  const std::lock_guard lock(locks->settings);
  if (!heap_switch.is_on()) heap_thread.stop();
}

void start_heap_thread() noexcept {
  if (!heap_switch.is_on() || heap_thread.start(heap_summing_interval)) return;
  record_problem(ProblemKind::thread_failed, "obs-heap", "samples are lost between snapshots");
}

bool can_sample_heap() {
  if (!has_profiler_for(&Profiling::heap, &obs_detail_heap)) return false;
  const HeapCoverage coverage = obs_detail_heap.attach(listener_of_heap);
  if (coverage == HeapCoverage::sanitizer) {
    return decline_profiling("The heap is not sampled: a sanitizer has the allocator", "Build without it.");
  }
  if (coverage == HeapCoverage::other_wrapper) {
    return decline_profiling("The heap is not sampled: another malloc() comes ahead of observatory::heap's",
                             "Link it into the executable, with the C library and any allocator as shared libraries.");
  }
  if (heap_samples == nullptr) heap_samples = static_cast<HeapSamples*>(map_pages(sizeof(HeapSamples)));
  if (heap_samples == nullptr) throw std::bad_alloc();
  return true;
}

class HeapReader final : public FeatureReader {
 public:
  explicit HeapReader(const SnapshotRequest& request) : with_functions_(request.options.functions) {
    if (request.is_baseline) heap_ = read_heap();
  }

  void complete(Collected& all) override {
    all.times.heap_profiled_ns = heap_switch.time_on_ns(all.times.elapsed_ns);
    if (all.times.heap_profiled_ns != 0) all.times.heap_missed_ns = all.times.elapsed_ns - all.times.heap_profiled_ns;
  }

  void fill_sums(Snapshot& snapshot) override {
    HeapByPath heap = heap_ ? std::move(*heap_) : read_heap();
    attach_by_path(snapshot, heap, &PhaseStats::heap, snapshot.outside_heap);
  }

 private:
  [[nodiscard]] HeapByPath read_heap() const {
    if (heap_samples.load()->has_news()) run_on_naming_thread(sum_heap);
    const std::lock_guard lock(locks->slow_features);
    return heap_sums.get().list(with_functions_);
  }

  bool with_functions_;
  std::optional<HeapByPath> heap_;
};

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class HeapFeature final : public Feature {
 public:
  void apply_setting(Setting changed) const override {
    if (changed != Setting::profiling) return;
    heap_switch.set(compiled_in && process_state.wanted_profiling.heap && can_sample_heap());
    if (!heap_switch.is_on()) heap_thread.stop();
    start_heap_thread();
  }

  void keep_linked(Profiling& switches) const noexcept override {
    if (&obs_detail_heap == nullptr) switches.heap = false;
  }

  /// What the child has inherited stays its parent's.
  void restart_in_child() const noexcept override {
    heap_switch.restart_in_child();
    heap_thread.forget();
    if (HeapSamples* samples = heap_samples) release_pages(samples, sizeof *samples);
  }

  void follow_settings(ThreadState& /*thread*/) const noexcept override { start_heap_thread(); }

  [[nodiscard]] std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& request) const override {
    // While it is off live bytes only fall, which a scrape of the metrics could not say.
    const bool is_wanted = !request.options.thread && (request.options.functions || heap_switch.is_on());
    return heap_samples != nullptr && is_wanted ? std::make_unique<HeapReader>(request) : nullptr;
  }
};

}  // namespace

const Feature& heap_feature() noexcept {
  static constexpr HeapFeature feature{};
  return feature;
}

}  // namespace observatory::detail
