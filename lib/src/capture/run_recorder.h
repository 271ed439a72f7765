#pragma once

#include <observatory/detail/recording.h>
#include <observatory/snapshot.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "capture/flat_tree.h"
#include "capture/sparse_table.h"
#include "clock/stamp.h"
#include "record/call_observer.h"
#include "registry/placement.h"

namespace observatory::detail {

struct HeldRun;

/// The tree of one Capture's run. It keeps its own rows, so it is independent of the process-wide tree, of resets and
/// of other captures. Its memory is reused from run to run. Threads: as CallObserver.
class RunRecorder final : public CallObserver {
 public:
  void begin(Name& name, Stamp now) noexcept;

  bool enter(Name& name, Stamp now) noexcept override;
  void leave(Stamp now, std::uint64_t duration_ns) noexcept override;
  void drop(Stamp now) noexcept override;
  void add_wait(std::uint64_t wait_ns) noexcept override;
  void count(SeriesKey key, std::uint64_t amount) noexcept override;
  void allocate(std::uint64_t bytes) noexcept override {
    if (!failed_) stack_.back()->figures.allocated_bytes += bytes;
  }
  void add_peak(LiveBytes start, LiveBytes peak, const SharedText* detail) noexcept override;
  void suspend(Stamp now) noexcept override { charge(now); }
  void resume(Stamp now, std::uint64_t wait_ns) noexcept override;
  void restart(Stamp now) noexcept override;
  [[nodiscard]] bool is_worth_keeping() const noexcept override;
  void finish(const ThreadState& thread, std::uint64_t duration_ns, Snapshot* result) noexcept override;

  /// If this run is to be kept, has it wait in `place` instead. That must outlive finish().
  void hold_in(HeldRun& place) noexcept { holder_ = &place; }

  /// After the last leave().
  [[nodiscard]] FlatTree tree() const;

  // For place_call().
  [[nodiscard]] const Path* find(const Path& parent, const Name& name) const noexcept;
  const Path& add(const Path& parent, Name& name);

 private:
  struct Figures {
    std::uint64_t timed_calls = 0;
    std::uint64_t untimed_calls = 0;
    std::uint64_t self_ns = 0;
    Wide wait_ns = 0;
    Wide duration_sum_ns = 0;
    std::uint64_t max_ns = 0;
    std::uint64_t over_budget_calls = 0;
    std::uint64_t allocated_bytes = 0;
    bool has_peaks = false;  // The row's peaks are of this run.
  };

  struct Row {
    Path path{root_name};
    Figures figures;
    Extremes peaks;  // Not cleared between runs, so that its text keeps its memory.
  };

  /// Makes sure that what one event adds needs no allocation. False if the run has failed, or in a
  /// signal handler if there is no room.
  bool take_room() noexcept;
  bool make_room() noexcept;
  [[nodiscard]] std::size_t room_in_events() const noexcept;
  [[nodiscard]] Snapshot to_snapshot(std::uint64_t duration_ns) const;
  void charge(Stamp now) noexcept;
  [[nodiscard]] bool recurses(std::size_t depth) const noexcept { return stack_[depth] == stack_[depth - 1]; }

  std::vector<std::unique_ptr<Row>> rows_;  // By id, with spare ones past `row_count_`.
  std::uint32_t row_count_ = 0;
  std::size_t events_left_ = 0;  // At most room_in_events().
  std::vector<Row*> stack_;      // The root first.
  SparseTable children_;
  SparseTable bins_;
  SparseTable counters_;
  PathQuota quota_;
  HeldRun* holder_ = nullptr;
  Stamp started_;
  Stamp charged_;
  bool failed_ = false;  // It could not allocate, so there is no tree.
};

}  // namespace observatory::detail
