#include "capture/run_recorder.h"

#include <algorithm>
#include <utility>

#include "capture/slowest.h"
#include "clock/wall_clock.h"
#include "model/duration_bins.h"
#include "record/hooks.h"
#include "record/thread_state.h"
#include "registry/metric_table.h"
#include "registry/paths.h"

namespace observatory::detail {

template <class Action>
void RunRecorder::unless_failed(Action action) noexcept {
  failed_ = failed_ || !try_allocating(action);
}

void RunRecorder::begin(const Name& name, Stamp now) noexcept {
  failed_ = false;
  rows_.clear();
  stack_.clear();
  children_.clear();
  quota_ = {};
  restart(now);
  unless_failed([&] {
    rows_.emplace_back(&root_name, 0, 0, false);
    stack_.push_back(0);
  });
  enter(name, now);
}

void RunRecorder::restart(Stamp now) noexcept {
  for (Row& row : rows_) row.figures = {};
  bins_.clear();
  counters_.clear();
  started_ = charged_ = now;
}

void RunRecorder::charge(Stamp now) noexcept {
  if (!failed_) rows_[stack_.back()].figures.self_ns += ns_between(charged_, now);
  charged_ = now;
}

inline std::uint32_t RunRecorder::link_new_row(std::uint64_t& link, std::uint32_t parent, const Name& name) {
  const bool in_overflow = rows_[parent].in_overflow || (parent == 0 && &name == &overflow_name);
  const std::uint32_t depth = rows_[parent].depth + 1;
  link = rows_.size();
  rows_.emplace_back(&name, parent, depth, in_overflow);
  return static_cast<std::uint32_t>(link);
}

std::uint32_t RunRecorder::find_or_add_row(std::uint32_t parent, const Name& name) {
  std::uint64_t& link = children_.at(parent, name.id);
  return link == 0 ? link_new_row(link, parent, name) : static_cast<std::uint32_t>(link);
}

// The rules of path_under(), with depth counted from the Capture.
std::uint32_t RunRecorder::row_under(std::uint32_t parent, const Name& name) {
  if (rows_[parent].name == &name) return parent;
  std::uint64_t& link = children_.at(parent, name.id);
  if (link != 0) return static_cast<std::uint32_t>(link);
  std::size_t repeats = 0;
  for (std::uint32_t above = parent; above != 0; above = rows_[above].parent) {
    repeats += rows_[above].name == &name ? 1 : 0;
  }
  if (!rows_[parent].in_overflow && !quota_.refuses(rows_[parent].depth + 1, repeats)) {
    quota_.take(rows_[parent].depth + 1);
    return link_new_row(link, parent, name);
  }
  const std::uint32_t overflow = find_or_add_row(0, overflow_name);
  return &name == &overflow_name ? overflow : find_or_add_row(overflow, name);
}

void RunRecorder::enter(const Name& name, Stamp now) noexcept {
  charge(now);
  unless_failed([&] { stack_.push_back(row_under(stack_.back(), name)); });
}

void RunRecorder::leave(Stamp now, std::uint64_t duration_ns) noexcept {
  unless_failed([&] {
    Row& row = rows_[stack_.back()];
    if (recurses(stack_.size() - 1)) {
      ++row.figures.untimed_calls;
      return;
    }
    // Most rows of a run have one call, whose bin its maximum tells.
    if (++row.figures.timed_calls == 2) ++bins_.at(stack_.back(), bin_of(row.figures.max_ns));
    if (row.figures.timed_calls >= 2) ++bins_.at(stack_.back(), bin_of(duration_ns));
    row.figures.duration_sum_ns += duration_ns;
    row.figures.max_ns = std::max(row.figures.max_ns, duration_ns);
    const std::uint64_t budget_ns = row.name->budget_ns.load(std::memory_order_relaxed);
    if (budget_ns != 0 && duration_ns > budget_ns) ++row.figures.over_budget_calls;
  });
  drop(now);
}

void RunRecorder::drop(Stamp now) noexcept {
  charge(now);
  if (!failed_) stack_.pop_back();
}

void RunRecorder::add_wait(std::uint64_t wait_ns) noexcept {
  if (failed_ || recurses(stack_.size() - 1)) return;
  rows_[stack_.back()].figures.wait_ns += std::min(wait_ns, ns_between(started_, charged_));
}

void RunRecorder::count(SeriesKey key, std::uint64_t amount) noexcept {
  unless_failed([&] { counters_.at(stack_.back(), slot_of(key)) += amount; });
}

void RunRecorder::add_peak(std::uint64_t start_bytes, std::uint64_t peak_bytes, const SharedText* detail) noexcept {
  unless_failed([&] {
    if (recurses(stack_.size() - 1)) return;
    if (peaks_.size() < rows_.size()) peaks_.resize(rows_.size());
    Extremes& peaks = peaks_[stack_.back()];
    if (!std::exchange(rows_[stack_.back()].figures.has_peaks, true)) {
      peaks.peak_bytes = peaks.absolute_peak_bytes = std::nullopt;
    }
    peaks.add_peak(peak_bytes - start_bytes, peak_bytes, [&](std::string& text) {
      SharedText::Buffer buffer;
      text = detail == nullptr ? std::string_view() : detail->read(buffer);
    });
  });
}

void RunRecorder::resume(Stamp now, std::uint64_t wait_ns) noexcept {
  started_ = now.minus_ns((charged_ - started_).ns() + wait_ns);
  charged_ = now;
  for (std::size_t depth = 1; !failed_ && depth < stack_.size(); ++depth) {
    if (!recurses(depth)) rows_[stack_[depth]].figures.wait_ns += wait_ns;
  }
}

void RunRecorder::finish(const ThreadState& thread, std::uint64_t duration_ns, Snapshot* result) noexcept {
  unless_failed([&] {
    if (result != nullptr) *result = to_snapshot(duration_ns);
    offer_run(*thread.top.get(), thread.id, *this, duration_ns);
  });
}

Snapshot RunRecorder::to_snapshot(std::uint64_t duration_ns) const {
  Snapshot run;
  runtime_hooks.describe_process(run);
  // A Capture reads the clock itself, so its times are no estimates.
  if (run.clock == "sampled") run.clock = wall_clock_name();
  run.elapsed_ns = duration_ns;
  run.phases = tree();
  PathTotals sums;
  for (const SparseTable::Entry& entry : counters_.entries()) sums.add_counter(entry.id, entry.value);
  for (const auto& [slot, count] : sums.counters_in_order()) {
    run.metrics.push_back(describe_metric(*series_slots[slot].metric));
    run.metrics.back().series.push_back({.value = static_cast<double>(count), .count = count});
  }
  return run;
}

std::vector<PhaseStats> RunRecorder::tree() const {
  std::vector<PathTotals> totals(rows_.size());
  std::vector<TreeRow> rows;
  rows.reserve(rows_.size());
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const Figures& figures = rows_[i].figures;
    if (figures.has_peaks) totals[i].ever = peaks_[i];
    totals[i].ever.max_ns = figures.max_ns;
    if (figures.timed_calls == 1) totals[i].add_calls(bin_of(figures.max_ns), 1);
    totals[i].untimed_calls = figures.untimed_calls;
    totals[i].self_ns = figures.self_ns;
    totals[i].wait_ns = figures.wait_ns;
    totals[i].duration_sum_ns = figures.duration_sum_ns;
    totals[i].over_budget_calls = figures.over_budget_calls;
    totals[i].allocated_bytes = figures.allocated_bytes;
    rows.push_back({rows_[i].name, rows_[i].parent, &totals[i]});
  }
  for (const SparseTable::Entry& entry : bins_.entries()) totals[entry.row].add_calls(entry.id, entry.value);
  for (const SparseTable::Entry& entry : counters_.entries()) totals[entry.row].add_counter(entry.id, entry.value);
  return build_tree(rows, &PathTotals::ever);
}

}  // namespace observatory::detail
