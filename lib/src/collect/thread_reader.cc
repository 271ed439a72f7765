#include "collect/thread_reader.h"

#include <algorithm>
#include <optional>

#include "base/locks.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/stack_copy.h"
#include "recorder/process_state.h"
#include "features/cpu_split/stretches.h"
#include "recorder/thread_clock.h"
#include "recorder/registry/metric_table.h"

namespace observatory::detail {
namespace {

constexpr std::size_t max_listed_frames = 256;

void read_peaks(const PeakCells& cells, Extremes& extremes) {
  const Peak above_start = cells.above_start.read();
  const Peak absolute = cells.absolute.get();
  if (!above_start || !absolute) return;
  extremes.add_peak(above_start, absolute, [&](std::string& text) { text = text_of(cells.detail.read()); });
}

class ThreadReader {
 public:
  ThreadReader(ThreadState& thread, TotalsByPath& totals) : thread_(thread), totals_(totals), guard_(thread.reclaimer) {
    copy_stack(thread_, frames_);
    running_frames_ = frames_.size();
    apply_foreign_ends();
  }

  std::vector<OpenPhase> read() {
    std::vector<OpenPhase> stack = list_stack();
    for (const FrameCopy& frame : frames_) {
      if ((frame.marks & is_placeholder) == 0) ++totals_[frame.node->path->id][measure::open];
    }
    for (Node* node = thread_.newest_node.read(); node != nullptr; node = node->older) read_node(*node);
    read_open_peaks();
    read_running_wait();
    return stack;
  }

 private:
  /// The owner closes a phase that another thread ended when it next records, as of that end. Until then the time
  /// since belongs to the phase around it. While the lock is held, the owner cannot get past closing them.
  void apply_foreign_ends() {
    const std::lock_guard lock(locks->registry);
    Stamp last_end;
    for (const ForeignEnd& end : thread_.foreign_ends) {
      const auto frame = std::ranges::find(frames_, end.token, &FrameCopy::token);
      if (frame == frames_.end() || !end.at) continue;
      if (!stopped_at_) stopped_at_ = end.at;
      last_end = std::max(last_end, end.at);
      running_frames_ = std::min(running_frames_, static_cast<std::size_t>(frame - frames_.begin()));
    }
    if (!stopped_at_ || running_frames_ == 0 || thread_.has(sampled_clock)) return;
    const Node& around = *frames_[running_frames_ - 1].node;
    const SelfTime::Reading reading = around.self.read();
    if (reading.running() && &around != frames_.back().node) return;
    resumed_node_ = &around;
    resumed_self_ns_ = reading.ns_until(*stopped_at_) + ns_between(last_end, peek_stamp(thread_).value_or(last_end));
  }

  [[nodiscard]] std::vector<OpenPhase> list_stack() const {
    std::vector<OpenPhase> stack;
    const std::optional<Stamp> now = frames_.empty() ? std::nullopt : peek_stamp(thread_);
    for (std::size_t i = 0; i < running_frames_ && stack.size() < max_listed_frames; ++i) {
      if (recurses_in(frames_, i)) continue;
      const FrameCopy& frame = frames_[i];
      const Name& name = *frame.node->path->name;
      std::uint64_t open_ns = now && frame.start ? ns_between(frame.start, *now) : 0;
      if ((frame.marks & has_wall_start) != 0) open_ns = ns_between(frame.wall_start, Stamp::at(wall_ns()));
      const std::uint64_t budget_ns = name.budget_ns.load(std::memory_order_relaxed);
      stack.push_back({std::string(name.text), open_ns, budget_ns != 0 && open_ns > budget_ns});
    }
    return stack;
  }

  /// As if the phase stopped now. It errs on the low side.
  [[nodiscard]] std::uint64_t self_ns(const Node& node) const noexcept {
    constexpr int max_attempts = 4;
    SelfTime::Reading reading = node.self.read();
    for (int tries = 1; reading.running(); ++tries) {
      const std::optional<Stamp> now = stopped_at_ ? stopped_at_ : peek_stamp(thread_);
      if (!now) return 0;
      // If the reading is unchanged, the phase ran from before `now` until after it.
      const SelfTime::Reading again = node.self.read();
      if (again == reading || tries == max_attempts) return again.ns_until(*now);
      reading = again;
    }
    return reading.ns_until({});
  }

  void read_node(Node& node) {
    PathTotals& totals = totals_[node.path->id];
    for (const CounterCell* cell = &node.counters; cell != nullptr; cell = cell->next.read()) {
      const SeriesKey key = cell->key.read();
      if (key != ~SeriesKey{0}) totals.add_counter(slot_of(key), cell->value.get());
    }
    for (std::size_t i = 0; i < record_kind_count; ++i) totals.records[i] += node.records[i].get();
    node.durations.read_bins([&](std::uint32_t bin, std::uint64_t count) { totals.add_calls(bin, count); });
    totals[measure::duration_sum_ns] += node.durations.sum_ns();
    totals[measure::calls] += node.untimed_calls.get();
    totals.ever.max_ns = std::max(totals.ever.max_ns, node.durations.max_ns());
    if (caught_up_) totals.recent.max_ns = std::max(totals.recent.max_ns, node.durations.recent_max_ns());
    totals[measure::self_ns] += std::max(self_ns(node), &node == resumed_node_ ? resumed_self_ns_ : 0);
    if (const NodeExtras* extras = node.extras.read()) read_extras(*extras, totals);
  }

  void read_extras(const NodeExtras& extras, PathTotals& totals) const {
    totals[measure::allocated_bytes] += extras.allocated_bytes.get();
    totals[measure::duration_sum_ns] += extras.task_durations_ns.read().value_or(WideSum::Reading{}).sum;
    totals[measure::over_budget_calls] += extras.over_budget_calls.get();
    totals[measure::blocked_ns] += extras.off_cpu.blocked_ns.read();
    totals[measure::preempted_ns] += extras.off_cpu.preempted_ns.read();
    read_peaks(extras.peaks, totals.ever);
    if (caught_up_) read_peaks(extras.recent_peaks, totals.recent);
  }

  void read_running_wait() {
    if (running_frames_ == 0 || running_frames_ != frames_.size()) return;
    const OffCpuTime wait = running_off_cpu_time(thread_);
    const FrameCopy& frame = frames_.back();
    // A wait that began after the stack was copied may be another phase's.
    if (thread_.top.read() != frame.original || frame.original->bare_token() != frame.token) return;
    PathTotals& totals = totals_[frame.node->path->id];
    totals[measure::blocked_ns] += wait.blocked_ns;
    totals[measure::preempted_ns] += wait.preempted_ns;
  }

  /// Does on the copy what closing each frame would do with its peak.
  void read_open_peaks() {
    std::size_t described = frames_.size();  // One past the nearest frame with a detail; zero for none.
    for (std::size_t i = frames_.size(); i-- > 0;) {
      const FrameCopy& frame = frames_[i];
      while (described > i + 1 || (described > 0 && (frames_[described - 1].marks & has_detail) == 0)) --described;
      if ((frame.marks & has_memory) == 0 || frame.peak_bytes.bytes < frame.start_bytes.bytes) continue;
      if (i > 0 && (frame.marks & is_resumed) == 0) propagate(frame, frames_[i - 1]);
      if (recurses_in(frames_, i)) continue;
      PathTotals& totals = totals_[frame.node->path->id];
      const auto detail = [&](std::string& text) { text = described == 0 ? "" : detail_of(frames_[described - 1]); };
      const Peak above_start = Peak::above(frame.start_bytes, frame.peak_bytes);
      totals.ever.add_peak(above_start, Peak::absolute(frame.peak_bytes), detail);
      if (frame.peak_resets != resets_) continue;
      totals.recent.add_peak(above_start, Peak::absolute(frame.peak_bytes), detail);
    }
  }

  static void propagate(const FrameCopy& frame, FrameCopy& below) noexcept {
    const bool had_memory = (below.marks & has_memory) != 0;
    below.marks |= has_memory;
    if (!had_memory) below.start_bytes = frame.start_bytes;
    if (had_memory && frame.peak_bytes.bytes < below.peak_bytes.bytes) return;
    if (!had_memory || frame.peak_bytes.bytes > below.peak_bytes.bytes) below.peak_bytes = frame.peak_bytes;
    below.peak_resets = frame.peak_resets;
  }

  ThreadState& thread_;
  TotalsByPath& totals_;
  const DeferredReclaimer::ReadGuard guard_;
  const std::uint64_t resets_ = process_state.resets;
  const bool caught_up_ = thread_.resets.read() == resets_;
  std::vector<FrameCopy> frames_;
  std::size_t running_frames_ = 0;  // The rest have been ended by another thread.
  std::optional<Stamp> stopped_at_;
  const Node* resumed_node_ = nullptr;  // The innermost one that still runs after those ends.
  std::uint64_t resumed_self_ns_ = 0;
};

}  // namespace

std::vector<OpenPhase> read_phases(ThreadState& thread, TotalsByPath& totals) {
  return ThreadReader(thread, totals).read();
}

}  // namespace observatory::detail
