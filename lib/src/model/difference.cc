#include "model/difference.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <unordered_map>

#include "base/recorder_hooks.h"
#include "model/counter_value.h"
#include "model/cpu_split.h"
#include "model/duration_bins.h"
#include "model/functions.h"
#include "model/heap.h"
#include "model/measures.h"
#include "model/process_times.h"
#include "model/saturation.h"
#include "model/trace_selection.h"
#include "model/tree_walk.h"
#include "model/waits.h"

namespace observatory {
namespace detail {
namespace {

template <class Number>
void subtract_clamped(Number& value, Number earlier) noexcept {
  value -= std::min(value, earlier);
}

template <class Named>
std::string_view identity_of(const Named& named) noexcept {
  return named.name;
}

std::uint64_t identity_of(const DurationBucket& bucket) noexcept { return bucket.le_ns; }

std::string identity_of(const Problem& problem) { return problem.kind + '\0' + problem.message; }

std::string identity_of(const Series& series) {
  std::string identity(sizeof series.id, '\0');
  std::memcpy(identity.data(), &series.id, sizeof series.id);
  if (series.id != 0) return identity;
  for (const Label& label : series.labels) identity += label.name + '\0' + label.value + '\0';
  return identity;
}

/// Calls `subtract(item, the same item earlier)`, with an empty one for a new item. Lists in the same order need
/// no index.
template <class Item, class Subtract>
void for_each_pair(std::vector<Item>& items, const std::vector<Item>& earlier, Subtract subtract) {
  std::unordered_map<decltype(identity_of(earlier[0])), std::size_t> index;
  std::size_t next = 0;
  for (Item& item : items) {
    const auto identity = identity_of(item);
    if (next >= earlier.size() || identity_of(earlier[next]) != identity) {
      for (std::size_t i = index.empty() ? 0 : earlier.size(); i < earlier.size(); ++i) {
        index.emplace(identity_of(earlier[i]), i);
      }
      const auto found = index.find(identity);
      if (found == index.end()) {
        subtract(item, Item{});
        continue;
      }
      next = found->second;
    }
    subtract(item, earlier[next++]);
  }
}

void subtract_measures(PhaseStats& phase, const PhaseStats& earlier, ExtremesCover cover) {
  for (const Measure& row : measures) {
    const std::optional<double> later = row.field.get(phase);
    if (!later || row.field.part == PhasePart::heap) continue;
    if (row.aggregation == Aggregation::sum) {
      row.field.set(phase, *later - std::min(*later, row.value(earlier)));
    } else if (row.aggregation == Aggregation::maximum && cover == ExtremesCover::all_time) {
      if (later <= row.field.get(earlier)) row.field.clear(phase);
    }
  }
}

void subtract_buckets(DurationStats& duration, const DurationStats& earlier, ExtremesCover cover) {
  for_each_pair(duration.buckets, earlier.buckets, [](DurationBucket& bucket, const DurationBucket& before) {
    subtract_clamped(bucket.count, before.count);
  });
  std::erase_if(duration.buckets, [](const DurationBucket& bucket) { return bucket.count == 0; });
  const bool may_be_older = cover == ExtremesCover::all_time && earlier.count != 0 && !earlier.max_ns;
  // A call that ends during a reset() can be on one side of it for its bucket and on the other for the maximum.
  const bool in_window =
      !duration.buckets.empty() && duration.max_ns && is_in_bucket(*duration.max_ns, duration.buckets.back());
  if (may_be_older || !in_window) duration.max_ns.reset();
  summarize(duration);
}

/// Leaves the children alone.
void subtract_phase(PhaseStats& phase, const PhaseStats& earlier, ExtremesCover cover) {
  subtract_measures(phase, earlier, cover);
  fit_split_into_self(phase);
  subtract_functions(phase.functions, earlier.functions);
  subtract_waits(phase.waits, earlier.waits);
  subtract_heap(phase.heap, earlier.heap);
  const DurationStats none;
  if (phase.duration) subtract_buckets(*phase.duration, earlier.duration ? *earlier.duration : none, cover);
  if (phase.duration && phase.duration->count == 0) phase.duration.reset();
  if (phase.memory && !phase.memory->peak_bytes) phase.memory->peak_detail.clear();
  if (phase.memory && phase.memory->allocated_bytes + phase.memory->freed_bytes == 0 && !phase.memory->peak_bytes)
    phase.memory.reset();
  for_each_pair(phase.counters, earlier.counters, [](PhaseCounter& counter, const PhaseCounter& before) {
    subtract_clamped(counter.value, before.value);
  });
  std::erase_if(phase.counters, [](const PhaseCounter& counter) { return counter.value == 0; });
}

bool is_unchanged(const PhaseStats& phase) noexcept {
  const auto is_counted = [&](const Measure& row) { return row.adds_up() && row.value(phase) != 0; };
  return !phase.memory && !phase.heap && phase.waits.empty() && phase.counters.empty() && phase.functions.empty() &&
         phase.children.empty() && std::ranges::none_of(measures, is_counted);
}

bool has_top_level_overflow(const std::vector<PhaseStats>& phases) noexcept {
  return std::ranges::any_of(phases, &PhaseStats::overflow);
}

void subtract_phases(std::vector<PhaseStats>& top, const std::vector<PhaseStats>& earlier_top, ExtremesCover cover) {
  const std::vector<PhaseStats> none;
  const bool had_overflow = has_top_level_overflow(top);
  std::vector<std::pair<std::vector<PhaseStats>*, const std::vector<PhaseStats>*>> lists{{&top, &earlier_top}};
  for (std::size_t next = 0; next < lists.size(); ++next) {
    const auto [phases, earlier] = lists[next];
    for_each_pair(*phases, *earlier, [&](PhaseStats& phase, const PhaseStats& before) {
      subtract_phase(phase, before, cover);
      // What stands in for a new phase is a temporary.
      if (!phase.children.empty())
        lists.emplace_back(&phase.children, before.children.empty() ? &none : &before.children);
    });
  }
  // Deepest first, since a row is idle only without children, and erasing moves the lists below.
  for (; !lists.empty(); lists.pop_back()) std::erase_if(*lists.back().first, is_unchanged);
  if (!had_overflow || has_top_level_overflow(top)) return;
  // Lost time goes to that row, so none was lost in this window.
  for (std::vector<PhaseStats>* siblings : sibling_lists(top)) {
    for (PhaseStats& phase : *siblings) phase.incomplete = false;
  }
}

void subtract_series(Series& series, const Series& earlier, MetricType type) noexcept {
  const bool whole =
      series.value == static_cast<double>(series.count) && earlier.value == static_cast<double>(earlier.count);
  subtract_clamped(series.count, earlier.count);
  if (type == MetricType::counter) {
    if (whole) return set_whole_value(series, series.count);
    return set_fractional_value(series, std::max(series.value - earlier.value, 0.0));
  }
  series.sum = series.count == 0 ? 0 : series.sum - earlier.sum;
  if (series.buckets.size() != earlier.buckets.size()) return;
  for (std::size_t i = 0; i < series.buckets.size(); ++i)
    subtract_clamped(series.buckets[i].count, earlier.buckets[i].count);
}

std::vector<SlowRun> runs_since(const std::vector<SlowRun>& runs, std::uint64_t from_ns) {
  std::vector<SlowRun> inside;
  for (const SlowRun& run : runs) {
    if (run.ended_ns > from_ns) inside.push_back(copy_of(run));
  }
  return inside;
}

/// The runs known to have ended after `from_ns`. A run that is on neither list is unknown, so it is left out.
std::vector<SlowestRuns> slowest_since(const std::vector<SlowestRuns>& all, std::uint64_t from_ns) {
  std::vector<SlowestRuns> slowest;
  for (const SlowestRuns& list : all) {
    SlowestRuns window{list.name};
    window.runs = runs_since(list.runs, from_ns);
    window.recent = runs_since(list.recent, from_ns);
    for (const SlowRun& run : window.recent) {
      const auto is_same = [&](const SlowRun& other) {
        return other.ended_ns == run.ended_ns && other.thread == run.thread && other.duration_ns == run.duration_ns;
      };
      const bool has_room = window.runs.size() < std::max(list.runs.size(), list.recent.size());
      if (has_room && std::ranges::none_of(window.runs, is_same)) window.runs.push_back(copy_of(run));
    }
    if (!window.runs.empty()) slowest.push_back(std::move(window));
  }
  return slowest;
}

Snapshot difference_of(const Snapshot& later, const Snapshot& earlier) {
  const Snapshot& start = earlier.since_start ? *earlier.since_start : earlier;
  Snapshot window = copy_of(later.since_start ? *later.since_start : later);
  subtract_times(window, start, ExtremesCover::all_time);
  subtract_counts(window, start);
  window.threads = later.threads;
  window.abrupt_ends = later.abrupt_ends;
  window.omitted_abrupt_ends = later.omitted_abrupt_ends;
  window.wall_ns = later.wall_ns - std::min(later.wall_ns, earlier.wall_ns);
  const std::uint64_t start_ns = saturated(start.elapsed_ns);
  window.slowest = slowest_since(later.slowest, start_ns);
  if (later.since_start) window.trace = later.trace;
  // A trace's end counts from the start of the process even in a dump that was written after a reset().
  if (window.trace) keep_trace_since(*window.trace, earlier.trace ? earlier.trace->end_ns : start_ns);
  return window;
}

}  // namespace

void subtract_times(Snapshot& snapshot, const Snapshot& earlier, ExtremesCover cover) {
  subtract_phases(snapshot.phases, earlier.phases, cover);
  subtract_functions(snapshot.outside_functions, earlier.outside_functions);
  subtract_waits(snapshot.outside_waits, earlier.outside_waits);
  subtract_heap(snapshot.outside_heap, earlier.outside_heap);
  for (const ProcessTime& time : process_times) subtract_clamped(snapshot.*time.member, earlier.*time.member);
}

void subtract_counts(Snapshot& snapshot, const Snapshot& earlier) {
  for_each_pair(snapshot.metrics, earlier.metrics, [](Metric& metric, const Metric& before) {
    if (metric.type == MetricType::gauge || metric.type != before.type) return;
    for_each_pair(metric.series, before.series,
                  [&](Series& series, const Series& old) { subtract_series(series, old, metric.type); });
  });
  for_each_pair(snapshot.problems, earlier.problems,
                [](Problem& problem, const Problem& before) { subtract_clamped(problem.count, before.count); });
  std::erase_if(snapshot.problems, [](const Problem& problem) { return problem.count == 0; });
}

}  // namespace detail

Snapshot operator-(const Snapshot& later, const Snapshot& earlier) noexcept {
  try {
    return detail::difference_of(later, earlier);
  } catch (const std::bad_alloc&) {
    detail::recorder_hooks().record_out_of_memory();
    return {};
  }
}

}  // namespace observatory
