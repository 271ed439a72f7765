#include "input/running_sum.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/measures.h"
#include "model/phase_ids.h"
#include "process/snapshot_check.h"

namespace observatory::cli {
namespace {

/// In rows and series. Fewer are not worth a merge of their own.
constexpr std::size_t smallest_fold = 2000;

std::size_t rows_in(const std::vector<PhaseStats>& phases) noexcept {
  std::size_t rows = phases.size();
  for (const PhaseStats& phase : phases) rows += phase.counters.size() + rows_in(phase.children);
  return rows;
}

/// Roughly what a merge costs for it.
std::size_t size_of(const Snapshot& snapshot) noexcept {
  std::size_t size = 1 + rows_in(snapshot.phases) + snapshot.threads.size() + snapshot.problems.size();
  for (const Metric& metric : snapshot.metrics) size += 1 + metric.series.size();
  for (const SlowestRuns& list : snapshot.slowest) {
    for (const auto* runs : {&list.runs, &list.recent}) {
      for (const SlowRun& run : *runs) size += 1 + rows_in(run.phases);
    }
  }
  if (!snapshot.trace) return size;
  for (const TraceLane& lane : snapshot.trace->lanes) size += 1 + lane.calls.size();
  return size;
}

/// Keeps the `limit` items that rank highest, and says how many it dropped.
template <class Item, class Rank>
std::size_t keep_highest(std::vector<Item>& items, std::size_t limit, Rank rank) {
  if (items.size() <= limit) return 0;
  const std::size_t dropped = items.size() - limit;
  std::ranges::stable_sort(items, std::greater(), rank);
  items.resize(limit);
  return dropped;
}

}  // namespace

void RunningSum::add(Snapshot snapshot) {
  if (by_process_ && !snapshot.phases.empty()) put_under_own_row(snapshot);
  list_limit_ = std::max(list_limit_, snapshot.threads.size());
  for (const Metric& metric : snapshot.metrics) {
    if (metric.type == MetricType::gauge) list_limit_ = std::max(list_limit_, metric.series.size());
  }
  added_size_ += size_of(snapshot);
  parts_.push_back(std::move(snapshot));
  // A fold copies the sum, so it waits until as much has been added.
  if (added_size_ >= std::max(sum_size_, smallest_fold)) fold();
}

void RunningSum::put_under_own_row(Snapshot& snapshot) {
  const ProcessInfo& process = snapshot.process;
  PhaseStats row{.name = process.label.empty() ? process.name : process.label, .calls = 1};
  if (process.pid != 0) row.name += " [" + std::to_string(process.pid) + ']';
  // Containers and separate runs repeat ids.
  if (const std::size_t uses = ++row_name_uses_[row.name]; uses > 1) row.name += " #" + std::to_string(uses);
  for (const detail::Measure* inclusive : {&detail::measure::total_ns, &detail::measure::allocated_bytes}) {
    detail::Wide sum = 0;
    for (const PhaseStats& phase : snapshot.phases) sum += inclusive->value(phase);
    if (sum != 0) inclusive->field.set(row, sum);
  }
  for (SlowestRuns& list : snapshot.slowest) {
    for (auto* runs : {&list.runs, &list.recent}) {
      for (SlowRun& run : *runs) run.path.insert(run.path.begin(), row.name);
    }
  }
  row.children = std::exchange(snapshot.phases, {});
  snapshot.phases.push_back(std::move(row));
}

void RunningSum::fold() {
  Snapshot sum = parts_.size() == 1 ? std::move(parts_[0]) : server_detail::throw_if_failed(merge(parts_));
  left_out_ += keep_highest(sum.threads, list_limit_, [](const ThreadStats& thread) { return thread.stack.size(); });
  for (Metric& metric : sum.metrics) {
    if (metric.type != MetricType::gauge) continue;
    left_out_ += keep_highest(metric.series, list_limit_,
                              [](const Series& series) { return std::isnan(series.value) ? -HUGE_VAL : series.value; });
  }
  sum_size_ = size_of(sum);
  added_size_ = 0;
  parts_.clear();
  parts_.push_back(std::move(sum));
}

Snapshot RunningSum::take() && {
  if (parts_.empty()) return {};
  fold();
  Snapshot& sum = parts_[0];
  if (left_out_ != 0) {
    sum.problems.push_back(
        {"merge_limit", left_out_,
         "Only " + std::to_string(list_limit_) +
             " threads, and as many of each gauge's highest series, are listed. Every sum is whole."});
  }
  if (by_process_) {
    std::ranges::stable_sort(sum.phases, std::greater(), &PhaseStats::total_ns);
    detail::assign_phase_ids(sum.phases);
  }
  return std::move(sum);
}

}  // namespace observatory::cli
