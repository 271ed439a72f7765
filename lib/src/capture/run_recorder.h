#pragma once

#include <observatory/detail/recording.h>
#include <observatory/snapshot.h>

#include <cstdint>
#include <vector>

#include "capture/sparse_table.h"
#include "clock/stamp.h"
#include "record/call_observer.h"
#include "registry/limits.h"
#include "registry/path_totals.h"

namespace observatory::detail {

/// The tree of one Capture's run. It keeps its own rows, so it is independent of the process-wide tree, of resets and
/// of other captures. Its memory is reused from run to run. Threads: as CallObserver.
class RunRecorder final : public CallObserver {
 public:
  void begin(const Name& name, Stamp now) noexcept;

  void enter(const Name& name, Stamp now) noexcept override;
  void leave(Stamp now, std::uint64_t duration_ns) noexcept override;
  void drop(Stamp now) noexcept override;
  void add_wait(std::uint64_t wait_ns) noexcept override;
  void count(SeriesKey key, std::uint64_t amount) noexcept override;
  void allocate(std::uint64_t bytes) noexcept override {
    if (!failed_) rows_[stack_.back()].figures.allocated_bytes += bytes;
  }
  void add_peak(std::uint64_t start_bytes, std::uint64_t peak_bytes, const SharedText* detail) noexcept override;
  void suspend(Stamp now) noexcept override { charge(now); }
  void resume(Stamp now, std::uint64_t wait_ns) noexcept override;
  void restart(Stamp now) noexcept override;
  void finish(const ThreadState& thread, std::uint64_t duration_ns, Snapshot* result) noexcept override;

  /// After the last leave().
  [[nodiscard]] std::vector<PhaseStats> tree() const;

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
  [[nodiscard]] Snapshot to_snapshot(std::uint64_t duration_ns) const;
  void charge(Stamp now) noexcept;
  [[nodiscard]] bool recurses(std::size_t depth) const noexcept { return stack_[depth] == stack_[depth - 1]; }
  std::uint32_t row_under(std::uint32_t parent, const Name& name);
  std::uint32_t link_new_row(std::uint64_t& link, std::uint32_t parent, const Name& name);
  std::uint32_t find_or_add_row(std::uint32_t parent, const Name& name);

  std::vector<Row> rows_;
  std::vector<Extremes> peaks_;       // By row. Never cleared, so that the texts keep their memory.
  std::vector<std::uint32_t> stack_;  // Rows; the root first.
  SparseTable children_;
  SparseTable bins_;
  SparseTable counters_;
  PathQuota quota_;
  Stamp started_;
  Stamp charged_;
  bool failed_ = false;  // Memory ran out, so there is no tree.
};

}  // namespace observatory::detail
