#pragma once

#include <observatory/detail/recording.h>
#include <observatory/snapshot.h>

#include <cstdint>
#include <vector>

#include "clock/timeline.h"
#include "collect/path_totals.h"
#include "record/shared_text.h"
#include "record/tally.h"
#include "registry/limits.h"

namespace observatory::detail {

/// The tree of one Capture's run. It hears of each transition on its thread and keeps its own rows, so it owes
/// nothing to the process-wide tree, to resets or to other captures. Its memory is reused from run to run.
/// Threads: the one that runs the Capture, unobserved.
class RunRecorder {
 public:
  void begin(const Name& name, Stamp now) noexcept;
  void enter(const Name& name, Stamp now) noexcept;
  void leave(Stamp now, std::uint64_t duration_ns) noexcept;
  /// The innermost phase goes away unfinished, with its Task.
  void drop(Stamp now) noexcept;
  /// The innermost phase has just come back with its Task.
  void note_wait(std::uint64_t wait_ns) noexcept;
  void count(SeriesKey key, std::uint64_t amount) noexcept;
  void allocate(std::uint64_t bytes) noexcept {
    if (!failed_) rows_[stack_.back()].figures.allocated_bytes += bytes;
  }
  void note_peak(std::uint64_t start_bytes, std::uint64_t peak_bytes, const SharedText* detail) noexcept;

  /// The whole run leaves its thread with a Task, and comes back on a thread with another timeline.
  void suspend(Stamp now) noexcept { charge(now); }
  void resume(Stamp now, std::uint64_t wait_ns) noexcept;

  /// Forgets all but the open phases, without touching the allocator. For the child of a fork().
  void restart(Stamp now) noexcept;

  /// Memory ran out, so there is no tree.
  [[nodiscard]] bool failed() const noexcept { return failed_; }
  /// After the last leave().
  [[nodiscard]] std::vector<PhaseStats> tree() const;
  /// The sums of the per-phase counters, by series slot.
  [[nodiscard]] PathTotals counter_sums() const;

 private:
  struct Figures {
    std::uint64_t timed_calls = 0;
    std::uint64_t untimed_calls = 0;
    std::uint64_t self_ns = 0;
    std::uint64_t wait_ns = 0;
    std::uint64_t duration_sum_ns = 0;
    std::uint64_t max_ns = 0;
    std::uint64_t over_budget_calls = 0;
    std::uint64_t allocated_bytes = 0;
    bool has_peaks = false;  // Its entry in `peaks_` is of this run.
  };

  struct Row {
    // Made in place: copying a fresh one would wait for the stores that filled it.
    Row(const Name* its_name, std::uint32_t its_parent, std::uint32_t its_depth, bool under_overflow) noexcept
        : name(its_name), parent(its_parent), depth(its_depth), in_overflow(under_overflow) {}

    const Name* name;
    std::uint32_t parent;
    std::uint32_t depth;
    bool in_overflow;
    Figures figures{};
  };

  template <class Action>
  void unless_failed(Action action) noexcept;
  void charge(Stamp now) noexcept;
  [[nodiscard]] bool recurses(std::size_t depth) const noexcept { return stack_[depth] == stack_[depth - 1]; }
  std::uint32_t row_under(std::uint32_t parent, const Name& name);
  std::uint32_t link_new_row(std::uint64_t& link, std::uint32_t parent, const Name& name);
  std::uint32_t find_or_add_row(std::uint32_t parent, const Name& name);

  std::vector<Row> rows_;
  std::vector<Extremes> peaks_;       // By row. Never cleared, so that the texts keep their memory.
  std::vector<std::uint32_t> stack_;  // Rows; the root first.
  Tally children_;
  Tally bins_;
  Tally counters_;
  PathQuota quota_;
  Stamp started_ = 0;
  Stamp charged_ = 0;
  bool failed_ = false;
};

}  // namespace observatory::detail
