#include "collect/thread_reader.h"

#include <algorithm>
#include <optional>

#include "base/locks.h"
#include "clock/wall_clock.h"
#include "record/process.h"
#include "record/stack_copy.h"
#include "record/thread_clock.h"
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
    running_frames_ = frames_.size();
    apply_foreign_ends();
  }

  std::vector<OpenPhase> read() {
    std::vector<OpenPhase> stack = list_stack();
    for (const FrameCopy& frame : frames_) ++totals_[frame.node->path->id].open;
    for (Node* node = thread_.newest_node.read(); node != nullptr; node = node->older) read_node(*node);
    read_open_peaks();
    return stack;
  }

 private:
  /// The owner closes a phase that another thread ended when it next records, as of that end. Until then the time
  /// since belongs to the phase around it. While the lock is held, the owner cannot get past closing them.
  void apply_foreign_ends() {
    const std::lock_guard lock(locks->registry);
    Stamp last_end = 0;
    for (const ForeignEnd& end : thread_.foreign_ends) {
      const auto frame = std::ranges::find(frames_, end.token, &FrameCopy::token);
      if (frame == frames_.end() || end.at == 0) continue;
      if (!stopped_at_) stopped_at_ = end.at;
      last_end = std::max(last_end, end.at);
      running_frames_ = std::min(running_frames_, static_cast<std::size_t>(frame - frames_.begin()));
    }
    if (!stopped_at_ || running_frames_ == 0 || thread_.has(sampled_clock)) return;
    Node& around = *frames_[running_frames_ - 1].node;
    const std::uint64_t word = around.self.read();
    if (word % 2 == 1 && &around != frames_.back().node) return;
    const std::uint64_t until_end_ns = (word % 2 == 1 ? word + *stopped_at_ : word) / 2;
    const std::uint64_t since_ns = ns_between(last_end, peek_stamp(thread_).value_or(last_end));
    around.reported_ns = std::max(around.reported_ns, until_end_ns + since_ns);
  }

  std::vector<OpenPhase> list_stack() {
    std::vector<OpenPhase> stack;
    std::vector<Sighting> sightings;
    const std::optional<Stamp> now = frames_.empty() ? std::nullopt : peek_stamp(thread_);
    for (std::size_t i = 0; i < running_frames_ && stack.size() < most_listed_frames; ++i) {
      if (recurses_in(frames_, i)) continue;
      const Name& name = *frames_[i].node->path->name;
      const std::uint64_t open_ns = now && frames_[i].start != 0 ? ns_between(frames_[i].start, *now) : 0;
      const std::uint64_t budget_ns = name.budget_ns.load(std::memory_order_relaxed);
      const bool stalled = budget_ns != 0 && std::max(open_ns, seen_for_ns(frames_[i].token, sightings)) > budget_ns;
      stack.push_back({std::string(name.text), open_ns, stalled});
    }
    thread_.sightings = std::move(sightings);
    return stack;
  }

  /// A thread that hangs uses no CPU time, so on that clock a stall shows by how long snapshots have met the call.
  std::uint64_t seen_for_ns(Token token, std::vector<Sighting>& sightings) const {
    if (thread_.line.get().source() != ThreadSource::cpu) return 0;
    const std::int64_t now_ns = wall_ns();
    const auto known = std::ranges::find(thread_.sightings, token, &Sighting::token);
    sightings.push_back({token, known == thread_.sightings.end() ? now_ns : known->first_ns});
    return ns_between(to_stamp(sightings.back().first_ns), to_stamp(now_ns));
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
    for (const CounterCell* cell = &node.counters; cell != nullptr; cell = cell->next.read()) {
      const SeriesKey key = cell->key.read();
      if (key != ~SeriesKey{0}) totals.add_counter(slot_of(key), cell->value.get());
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
    read_peaks(extras.peaks, totals.ever);
    if (caught_up_) read_peaks(extras.recent_peaks, totals.recent);
  }

  /// Does on the copy what closing each frame would do with its peak.
  void read_open_peaks() {
    std::size_t described = frames_.size();  // One past the nearest frame with a detail; zero for none.
    for (std::size_t i = frames_.size(); i-- > 0;) {
      const FrameCopy& frame = frames_[i];
      while (described > i + 1 || (described > 0 && (frames_[described - 1].marks & has_detail) == 0)) --described;
      if ((frame.marks & has_memory) == 0 || frame.peak_bytes < frame.start_bytes) continue;
      if (i > 0 && (frame.marks & is_resumed) == 0) pass_down(frame, frames_[i - 1]);
      if (recurses_in(frames_, i)) continue;
      PathTotals& totals = totals_[frame.node->path->id];
      const auto detail = [&](std::string& text) { text = described == 0 ? "" : detail_of(frames_[described - 1]); };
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

  ThreadState& thread_;
  TotalsByPath& totals_;
  const Outgrown::Reading reading_;
  const std::uint64_t resets_ = process_state.resets;
  const bool caught_up_ = thread_.resets.read() == resets_;
  std::vector<FrameCopy> frames_;
  std::size_t running_frames_ = 0;  // The rest have been ended by another thread.
  std::optional<Stamp> stopped_at_;
};

}  // namespace

std::vector<OpenPhase> read_phases(ThreadState& thread, TotalsByPath& totals) {
  return ThreadReader(thread, totals).read();
}

}  // namespace observatory::detail
