#pragma once

#include <observatory/detail/recording.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "features/captures/flat_tree.h"
#include "features/captures/sparse_table.h"
#include "recorder/clock/stamp.h"
#include "model/duration_bins.h"
#include "recorder/shared_text.h"
#include "recorder/registry/placement.h"

namespace observatory::detail {

/// The tree of one Capture's run. It keeps its own rows, so it is independent of the process-wide tree, of resets and
/// of other captures. Its memory is reused from run to run.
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

  bool begin(const Path& path, Stamp now);

  [[gnu::always_inline]] bool enter(const Path& path, Stamp now) {
    const Path& parent = top_->row->path;
    const std::uint64_t* known = children_.find(parent.id, path.name->id);
    if (known == nullptr || top_ == &stack_.back()) [[unlikely]]
      return enter_slowly(path, now);
    push(*std::bit_cast<Row*>(*known), path, now);
    return true;
  }

  /// Counts the innermost call as finished. It stays open until pop().
  [[gnu::always_inline]] bool count_call(std::uint64_t duration_ns, bool over_budget) {
    Figures& figures = top_->row->figures;
    if (recurses()) {
      ++figures.untimed_calls;
      return true;
    }
    // Most rows of a run have one call, whose bin its maximum tells.
    if (figures.timed_calls != 0) {
      std::uint64_t* bin = bins_.find(top_->row->path.id, bin_of(duration_ns));
      if (bin == nullptr && (bin = add_bin(duration_ns)) == nullptr) return false;
      ++*bin;
    }
    ++figures.timed_calls;
    figures.duration_sum_ns += duration_ns;
    figures.max_ns = std::max(figures.max_ns, duration_ns);
    figures.over_budget_calls += over_budget ? 1 : 0;
    return true;
  }

  [[gnu::always_inline]] void pop(Stamp now) noexcept {
    charge(now);
    --top_;
  }

  /// Gives the innermost call its self time up to `now`.
  [[gnu::always_inline]] void charge(Stamp now) noexcept {
    top_->row->figures.self_ns += ns_between(charged_, now);
    charged_ = now;
  }

  void add_wait(std::uint64_t wait_ns) noexcept;
  bool count(SeriesKey key, std::uint64_t amount);
  void allocate(std::uint64_t bytes) noexcept { top_->row->figures.allocated_bytes += bytes; }
  void add_peak(Peak above_start, Peak absolute, const SharedText* detail);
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
  [[nodiscard]] const SparseTable& counters() const noexcept { return counters_; }
  /// After the last pop().
  [[nodiscard]] FlatTree flat() const;

  // For place_call().
  [[nodiscard]] const Path* find(const Path& parent, const Name& name) noexcept;
  const Path& add(const Path& parent, Name& name);

 private:
  struct Figures {
    std::uint64_t timed_calls = 0;
    std::uint64_t untimed_calls = 0;
    std::uint64_t self_ns = 0;
    std::uint64_t max_ns = 0;
    Wide duration_sum_ns = 0;
    Wide wait_ns = 0;
    std::uint64_t over_budget_calls = 0;
    std::uint64_t allocated_bytes = 0;
    bool has_peaks = false;  // The row's peaks are of this run.
  };

  struct Row {
    Path path{root_name};
    Figures figures;
    Extremes peaks;  // Not cleared between runs, so that its text keeps its memory.
  };

  [[gnu::always_inline]] void push(Row& row, const Path& path, Stamp now) noexcept {
    charge(now);
    *++top_ = {&row, &path, now};
  }

  /// Makes sure that what one event adds needs no allocation.
  bool make_room(const Name& name);
  bool enter_slowly(const Path& path, Stamp now);
  std::uint64_t* add_bin(std::uint64_t duration_ns);

  std::vector<std::unique_ptr<Row>> rows_;  // By id, with spare ones past `row_count_`.
  std::uint32_t row_count_ = 0;
  std::vector<OpenCall> stack_;  // The root first, and spare ones past `top_`.
  OpenCall* top_ = nullptr;
  SparseTable children_;  // Each value is the address of a Row.
  SparseTable bins_;
  SparseTable counters_;
  PathQuota quota_;
  Stamp started_;
  Stamp charged_;
};

}  // namespace observatory::detail
