#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "features/captures/flat_tree.h"
#include "recorder/registry/placement.h"
#include "recorder/shared_text.h"
#include "recorder/transitions.h"

namespace observatory::detail {

/// The tree of one Capture's run. Its rows are nodes like a thread's, on which the log is played back. So it is
/// independent of the process-wide tree, of resets and of other captures. Its memory is reused from run to run.
///
/// A member that gives a bool gives false, and has changed nothing, if it would have to allocate inside a signal
/// handler. After a std::bad_alloc only begin() may be called. Threads: one at a time, with recording suppressed.
class RunTree {
  struct Row;

 public:
  struct OpenCall {
    Row* row;
    const Path* path;  ///< In the process's tree.
    Stamp since;       ///< When it started, or came back with a Task.
  };

  /// Call it before each batch of events, which may be inside a signal handler though the last was not.
  void start_batch() noexcept { may_allocate_ = false; }

  bool begin(const Path& path, Stamp now);

  [[gnu::always_inline]] bool enter(const Path& path, Stamp now) {
    Node* known = top_->row->children.find(path.name->id);
    if (known == nullptr || top_ == &stack_.back()) [[unlikely]]
      return enter_slowly(path, now);
    push(static_cast<Row&>(*known), path, now);
    return true;
  }

  /// Counts the innermost call as finished. It stays open until pop().
  [[gnu::always_inline]] bool count_call(std::uint64_t duration_ns, bool over_budget) {
    Row& row = *top_->row;
    if (recurses()) {
      row.untimed_calls.add(1);
      return true;
    }
    if (!row.durations.try_add_usual(duration_ns)) {
      if (row.durations.needs_bin(duration_ns) && !may_allocate()) return false;
      row.durations.add(duration_ns, true, 0, reclaimer_);
    }
    if (over_budget) row.over_budget_calls.add(1);
    return true;
  }

  [[gnu::always_inline]] void pop(Stamp now) noexcept {
    --top_;
    switch_self_time(*(top_ + 1)->row, *top_->row, now);
  }

  void add_wait(std::uint64_t wait_ns) noexcept;
  void add_off_cpu(std::uint64_t blocked_ns, std::uint64_t preempted_ns, std::uint64_t unexplained_ns) noexcept;
  bool count(SeriesKey key, std::uint64_t amount);
  void allocate(std::uint64_t bytes) noexcept { top_->row->allocated_bytes += bytes; }
  void add_peak(Peak above_start, Peak absolute, const SharedText* detail);

  void suspend(Stamp now) noexcept;
  void resume(Stamp now, std::uint64_t wait_ns) noexcept;

  /// Forgets all but the open phases, without touching the allocator.
  void restart(Stamp now) noexcept;

  [[nodiscard]] const OpenCall& innermost() const noexcept { return *top_; }
  /// Outermost first.
  [[nodiscard]] std::span<const OpenCall> open_calls() const noexcept { return {stack_.data() + 1, top_ + 1}; }

  /// Whether an open call is directly inside one of the same row, whose time and duration cover it.
  [[nodiscard]] static bool recurses(const OpenCall& call) noexcept { return call.row == (&call - 1)->row; }
  [[nodiscard]] bool recurses() const noexcept { return recurses(*top_); }

  [[nodiscard]] bool is_small() const noexcept;

  /// After the last pop(). `is_split` says that all its time off the CPU has been added.
  [[nodiscard]] FlatTree flat(bool is_split) const;

  // For place_call().
  [[nodiscard]] const Path* find(const Path& parent, const Name& name) noexcept;
  const Path& add(const Path& parent, Name& name);

 private:
  struct Row : Node {
    void forget() noexcept;

    Path own_path{root_name};
    Wide wait_ns = 0;
    std::uint64_t allocated_bytes = 0;
    std::uint64_t blocked_ns = 0;
    std::uint64_t preempted_ns = 0;
    std::uint64_t unexplained_ns = 0;
    Extremes peaks;
  };

  [[gnu::always_inline]] void push(Row& row, const Path& path, Stamp now) noexcept {
    switch_self_time(*top_->row, row, now);
    *++top_ = {&row, &path, now};
  }

  bool may_allocate() noexcept;
  bool enter_slowly(const Path& path, Stamp now);

  std::vector<std::unique_ptr<Row>> rows_;  // By id, with spare ones past `row_count_`.
  std::uint32_t row_count_ = 0;
  std::vector<OpenCall> stack_;  // The root first, and spare ones past `top_`.
  OpenCall* top_ = nullptr;
  PathQuota quota_;
  DeferredReclaimer reclaimer_;
  Stamp started_;
  Stamp suspended_;
  const Name* name_ = nullptr;
  bool may_allocate_ = false;
};

}  // namespace observatory::detail
