#include "capture/run_recorder.h"

#include <algorithm>
#include <utility>

#include "capture/slowest.h"
#include "clock/wall_clock.h"
#include "model/duration_bins.h"
#include "record/hooks.h"
#include "record/signal_handlers.h"
#include "record/thread_state.h"
#include "registry/metric_table.h"
#include "registry/paths.h"

namespace observatory::detail {
namespace {

// One event adds at most an (overflow) row and its child, or the bins of two calls.
constexpr std::size_t entries_per_event = 2;
constexpr std::size_t max_pooled_entries = 512;

}  // namespace

std::size_t RunRecorder::room_in_events() const noexcept {
  const std::size_t entries = std::min({rows_.size() - row_count_, children_.room(), bins_.room(), counters_.room()});
  return std::min(entries / entries_per_event, stack_.capacity() - stack_.size());
}

bool RunRecorder::make_room() noexcept {
  events_left_ = room_in_events();
  if (events_left_ != 0) return true;
  if (!may_allocate_for(row_count_ > 1 ? rows_[1]->path.name->text : "Capture")) return false;
  failed_ = !try_allocating([&] {
    constexpr std::size_t batch = 16;
    if (rows_.size() < row_count_ + entries_per_event) {
      for (std::size_t i = 0; i < batch; ++i) rows_.push_back(std::make_unique<Row>());
    }
    if (stack_.size() == stack_.capacity()) stack_.reserve(std::max(2 * stack_.size(), batch));
    for (SparseTable* table : {&children_, &bins_, &counters_}) {
      if (table->room() < entries_per_event) table->grow();
    }
    events_left_ = room_in_events();
  });
  return !failed_;
}

inline bool RunRecorder::take_room() noexcept {
  if (failed_ || (events_left_ == 0 && !make_room())) return false;
  --events_left_;
  return true;
}

bool RunRecorder::is_worth_keeping() const noexcept {
  return std::max({rows_.size(), stack_.capacity(), bins_.entries().size(), counters_.entries().size()}) <=
         max_pooled_entries;
}

void RunRecorder::begin(Name& name, Stamp now) noexcept {
  failed_ = false;
  holder_ = nullptr;
  row_count_ = 0;
  stack_.clear();
  children_.clear();
  quota_ = {};
  restart(now);
  failed_ = !take_room();
  if (failed_) return;
  rows_[0]->figures = {};
  stack_.push_back(rows_[row_count_++].get());
  if (!enter(name, now)) failed_ = true;
}

void RunRecorder::restart(Stamp now) noexcept {
  for (std::uint32_t i = 0; i < row_count_; ++i) rows_[i]->figures = {};
  bins_.clear();
  counters_.clear();
  started_ = charged_ = now;
}

void RunRecorder::charge(Stamp now) noexcept {
  if (!failed_) stack_.back()->figures.self_ns += ns_between(charged_, now);
  charged_ = now;
}

const Path* RunRecorder::find(const Path& parent, const Name& name) const noexcept {
  const std::uint64_t row = children_.find(parent.id, name.id);
  return row == 0 ? nullptr : &rows_[row]->path;
}

const Path& RunRecorder::add(const Path& parent, Name& name) {
  Row& row = *rows_[row_count_];
  children_.at(parent.id, name.id) = row_count_;
  row.figures = {};
  return *new (&row.path) Path(parent, name, row_count_++);
}

bool RunRecorder::enter(Name& name, Stamp now) noexcept {
  charge(now);
  if (!take_room()) return failed_;
  stack_.push_back(rows_[place_call(*this, quota_, stack_.back()->path, name).path->id].get());
  return true;
}

void RunRecorder::leave(Stamp now, std::uint64_t duration_ns) noexcept {
  if (failed_) return;
  const Path& path = stack_.back()->path;
  Figures& figures = stack_.back()->figures;
  if (recurses(stack_.size() - 1) || (figures.timed_calls != 0 && !take_room())) {
    ++figures.untimed_calls;
    return drop(now);
  }
  // Most rows of a run have one call, whose bin its maximum tells.
  if (++figures.timed_calls >= 2) {
    if (figures.timed_calls == 2) ++bins_.at(path.id, bin_of(figures.max_ns));
    ++bins_.at(path.id, bin_of(duration_ns));
  }
  figures.duration_sum_ns += duration_ns;
  figures.max_ns = std::max(figures.max_ns, duration_ns);
  const std::uint64_t budget_ns = path.name->budget_ns.load(std::memory_order_relaxed);
  if (budget_ns != 0 && duration_ns > budget_ns) ++figures.over_budget_calls;
  drop(now);
}

void RunRecorder::drop(Stamp now) noexcept {
  charge(now);
  if (!failed_) stack_.pop_back();
}

void RunRecorder::add_wait(std::uint64_t wait_ns) noexcept {
  if (failed_ || recurses(stack_.size() - 1)) return;
  stack_.back()->figures.wait_ns += std::min(wait_ns, ns_between(started_, charged_));
}

void RunRecorder::count(SeriesKey key, std::uint64_t amount) noexcept {
  if (take_room()) counters_.at(stack_.back()->path.id, slot_of(key)) += amount;
}

void RunRecorder::add_peak(LiveBytes start, LiveBytes peak, const SharedText* detail) noexcept {
  failed_ = failed_ || !try_allocating([&] {
              if (recurses(stack_.size() - 1)) return;
              Row& row = *stack_.back();
              if (!std::exchange(row.figures.has_peaks, true)) row.peaks.peak = row.peaks.absolute_peak = {};
              row.peaks.add_peak(Peak::above(start, peak), Peak::absolute(peak), [&](std::string& kept) {
                SharedText::Buffer buffer;
                const std::string_view text = detail == nullptr ? std::string_view() : detail->read(buffer);
                kept =
                    text.size() <= kept.capacity() || may_allocate_for(row.path.name->text) ? text : std::string_view();
              });
            });
}

void RunRecorder::resume(Stamp now, std::uint64_t wait_ns) noexcept {
  started_ = now.minus_ns((charged_ - started_).ns() + wait_ns);
  charged_ = now;
  for (std::size_t depth = 1; !failed_ && depth < stack_.size(); ++depth) {
    if (!recurses(depth)) stack_[depth]->figures.wait_ns += wait_ns;
  }
}

void RunRecorder::finish(const ThreadState& thread, std::uint64_t duration_ns, Snapshot* result) noexcept {
  if (failed_) return;
  try_allocating([&] {
    if (result != nullptr && may_allocate_for("Capture::finish()")) *result = to_snapshot(duration_ns);
    offer_run(thread, *this, duration_ns, holder_);
  });
}

Snapshot RunRecorder::to_snapshot(std::uint64_t duration_ns) const {
  Snapshot run;
  runtime_hooks.describe_run(run, *rows_[1]->path.name);
  // A Capture reads the clock itself, so its times are no estimates.
  if (run.clock == "sampled") run.clock = wall_clock_name();
  run.elapsed_ns = duration_ns;
  run.phases = tree().to_phases();
  PathTotals sums;
  for (const SparseTable::Entry& entry : counters_.entries()) sums.add_counter(entry.id, entry.value);
  for (const auto& [slot, count] : sums.counters_in_order()) {
    run.metrics.push_back(describe_metric(*series_slots[slot].metric));
    run.metrics.back().series.push_back({.value = static_cast<double>(count), .count = count});
  }
  return run;
}

FlatTree RunRecorder::tree() const {
  FlatTree tree{std::vector<TreeRow>(row_count_), std::vector<PathTotals>(row_count_)};
  for (std::size_t i = 1; i < row_count_; ++i) {
    const auto& [path, figures, peaks] = *rows_[i];
    tree.rows[i] = {.name = path.name, .parent = path.parent->id, .incomplete = path.incomplete};
    PathTotals& totals = tree.totals[i];
    if (figures.has_peaks) totals.ever = peaks;
    totals.ever.max_ns = figures.max_ns;
    if (figures.timed_calls == 1) totals.add_calls(bin_of(figures.max_ns), 1);
    totals[measure::calls] += figures.untimed_calls;
    totals[measure::self_ns] = figures.self_ns;
    totals[measure::wait_ns] = figures.wait_ns;
    totals[measure::duration_sum_ns] = figures.duration_sum_ns;
    totals[measure::over_budget_calls] = figures.over_budget_calls;
    totals[measure::allocated_bytes] = figures.allocated_bytes;
  }
  for (const SparseTable::Entry& entry : bins_.entries()) tree.totals[entry.row].add_calls(entry.id, entry.value);
  for (const SparseTable::Entry& entry : counters_.entries()) tree.totals[entry.row].add_counter(entry.id, entry.value);
  return tree;
}

}  // namespace observatory::detail
