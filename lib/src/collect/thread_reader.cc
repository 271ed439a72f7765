#include "collect/thread_reader.h"

#include <algorithm>
#include <optional>

#include "record/process.h"
#include "record/stack_copy.h"
#include "record/thread_clock.h"
#include "registry/locks.h"
#include "registry/metric_table.h"

namespace observatory::detail {
namespace {

constexpr std::size_t most_listed_frames = 256;

bool recurses_in(const std::vector<FrameCopy>& frames, std::size_t index) noexcept {
  return index > 0 && frames[index].node == frames[index - 1].node &&
         (frames[index].marks & (is_resumed | is_detached)) == 0;
}

void read_peaks(const PeakCells& cells, Extremes& extremes) {
  const std::uint64_t above_start = cells.above_start.read();
  const std::uint64_t absolute = cells.absolute.get();
  if (above_start == 0 || absolute == 0) return;
  extremes.add_peak(above_start - 1, absolute - 1, [&](std::string& text) { text = text_of(cells.detail.read()); });
}

class ThreadReader {
 public:
  ThreadReader(ThreadState& thread, TotalsByPath& totals)
      : thread_(thread), totals_(totals), reading_(thread.outgrown) {
    copy_stack(thread_, frames_);
    if (thread_.has(ended_elsewhere)) find_foreign_end();
  }

  std::vector<OpenPhase> read() {
    std::vector<OpenPhase> stack = list_stack();
    for (const FrameCopy& frame : frames_) ++totals_[frame.node->path->id].open;
    for (Node* node = thread_.newest_node.read(); node != nullptr; node = node->older) read_node(*node);
    read_open_peaks();
    return stack;
  }

 private:
  /// The owner will close a phase that another thread ended at the moment of that end, so none of its time is later.
  void find_foreign_end() {
    const std::lock_guard lock(locks->registry);
    for (const ForeignEnd& end : thread_.foreign_ends) {
      const bool is_open = std::ranges::find(frames_, end.token, &FrameCopy::token) != frames_.end();
      if (is_open && end.at != 0 && !stopped_at_) stopped_at_ = end.at;
    }
  }

  [[nodiscard]] std::vector<OpenPhase> list_stack() const {
    std::vector<OpenPhase> stack;
    const std::optional<Stamp> now = frames_.empty() ? std::nullopt : peek_stamp(thread_);
    for (std::size_t i = 0; i < frames_.size() && stack.size() < most_listed_frames; ++i) {
      if (recurses_in(frames_, i)) continue;
      const Name& name = *frames_[i].node->path->name;
      const std::uint64_t open_ns = now && frames_[i].start != 0 ? ns_between(frames_[i].start, *now) : 0;
      const std::uint64_t budget_ns = name.budget_ns.load(std::memory_order_relaxed);
      stack.push_back({std::string(name.text), open_ns, budget_ns != 0 && open_ns > budget_ns});
    }
    return stack;
  }

  /// The self word as if the phase stopped now. It errs on the low side.
  [[nodiscard]] std::int64_t self_half_ns(const Node& node) const noexcept {
    std::uint64_t word = node.self.read();
    for (int tries = 1; word % 2 == 1; ++tries) {
      const std::optional<Stamp> now = stopped_at_ ? stopped_at_ : peek_stamp(thread_);
      if (!now) return 0;
      // If the word is unchanged, the phase ran from before `now` until after it.
      const std::uint64_t again = node.self.read();
      word = again % 2 == 1 && (again == word || tries == 4) ? again + *now : again;
    }
    return static_cast<std::int64_t>(word);
  }

  void read_node(Node& node) {
    PathTotals& totals = totals_[node.path->id];
    for (const CounterCell* cell = node.counters.read(); cell != nullptr; cell = cell->next.get()) {
      totals.add_counter(slot_of(cell->key), cell->value.get());
    }
    if (node.path == &root_path) return;

    node.durations.read_bins([&](std::uint32_t bin, std::uint64_t count) { totals.add_calls(bin, count); });
    totals.duration_sum_ns += node.durations.sum_ns();
    totals.untimed_calls += node.untimed_calls.get();
    totals.ever.max_ns = std::max(totals.ever.max_ns, node.durations.max_ns());
    if (caught_up_) totals.recent.max_ns = std::max(totals.recent.max_ns, node.durations.recent_max_ns());
    const auto self_ns = static_cast<std::uint64_t>(std::max<std::int64_t>(self_half_ns(node), 0) / 2);
    node.reported_ns = std::max(node.reported_ns, self_ns);
    totals.self_ns += node.reported_ns + node.sampled_ns;
    if (const NodeExtras* extras = node.extras.read()) read_extras(*extras, totals);
  }

  void read_extras(const NodeExtras& extras, PathTotals& totals) const {
    totals.allocated_bytes += extras.allocated_bytes.get();
    totals.over_budget_calls += extras.over_budget_calls.get();
    totals.suspended_calls += extras.suspended_calls.get();
    read_peaks(extras.peaks, totals.ever);
    if (caught_up_) read_peaks(extras.recent_peaks, totals.recent);
    const std::optional<WaitBalance> wait = extras.wait.read();
    totals.wait_unread = totals.wait_unread || !wait;
    totals.wait.tasks += wait ? wait->tasks : 0;
    totals.wait.moments_ns += wait ? wait->moments_ns : 0;
  }

  /// Does on the copy what closing each frame would do with its peak.
  void read_open_peaks() {
    for (std::size_t i = frames_.size(); i-- > 0;) {
      const FrameCopy& frame = frames_[i];
      if ((frame.marks & has_memory) == 0 || frame.peak_bytes < frame.start_bytes) continue;
      if (i > 0 && (frame.marks & is_resumed) == 0) pass_down(frame, frames_[i - 1]);
      if (recurses_in(frames_, i)) continue;
      PathTotals& totals = totals_[frame.node->path->id];
      const auto detail = [&](std::string& text) { text = detail_at(i); };
      totals.ever.add_peak(frame.peak_bytes - frame.start_bytes, frame.peak_bytes, detail);
      if (frame.peak_resets != resets_) continue;
      totals.recent.add_peak(frame.peak_bytes - frame.start_bytes, frame.peak_bytes, detail);
    }
  }

  static void pass_down(const FrameCopy& frame, FrameCopy& below) noexcept {
    const bool had_memory = (below.marks & has_memory) != 0;
    below.marks |= has_memory;
    if (!had_memory) below.start_bytes = frame.start_bytes;
    if (had_memory && frame.peak_bytes < below.peak_bytes) return;
    below.peak_bytes = frame.peak_bytes;
    below.peak_resets = frame.peak_resets;
  }

  [[nodiscard]] std::string detail_at(std::size_t index) const {
    for (std::size_t i = index + 1; i-- > 0;) {
      if ((frames_[i].marks & has_detail) != 0) return detail_of(frames_[i]);
    }
    return {};
  }

  ThreadState& thread_;
  TotalsByPath& totals_;
  const Outgrown::Reading reading_;
  const std::uint64_t resets_ = process_state.resets;
  const bool caught_up_ = thread_.resets.read() == resets_;
  std::vector<FrameCopy> frames_;
  std::optional<Stamp> stopped_at_;
};

}  // namespace

std::vector<OpenPhase> read_phases(ThreadState& thread, TotalsByPath& totals) {
  return ThreadReader(thread, totals).read();
}

}  // namespace observatory::detail
