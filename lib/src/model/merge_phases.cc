#include "model/merge_phases.h"

#include <algorithm>
#include <map>

#include "model/by_name.h"
#include "model/duration_bins.h"
#include "model/functions.h"
#include "model/heap.h"
#include "model/phase_ids.h"
#include "model/waits.h"

namespace observatory::detail {
namespace {

void merge_buckets(DurationStats& merged, const NameSum& sum) {
  std::map<std::uint64_t, std::uint64_t> counts;
  for (const PhaseStats* phase : sum.phases) {
    if (!phase->duration) continue;
    for (const DurationBucket& bucket : phase->duration->buckets) {
      counts[bucket.le_ns] = saturating_sum(counts[bucket.le_ns], bucket.count);
      // A window that does not know its maximum may hold the longest call.
      if (!phase->duration->max_ns && bucket.le_ns > merged.max_ns) merged.max_ns.reset();
    }
  }
  merged.buckets.reserve(counts.size());
  for (const auto& [le_ns, count] : counts) merged.buckets.push_back({le_ns, count});
  summarize(merged);
}

void check_settings_agree(const NameSum& sum, MergeProblems& problems) {
  for (const Measure& row : measures) {
    const auto differs = [&](const PhaseStats* phase) {
      return row.value(*phase) != 0 && row.value(*phase) != sum.totals[row];
    };
    if (row.aggregation != Aggregation::setting || std::ranges::none_of(sum.phases, differs)) continue;
    problems.add_conflict("Phase \"" + std::string(sum.name) + "\" has a different " + std::string(row.key) +
                          " in different snapshots, so the highest is shown. Set the same one everywhere.");
  }
}

void merge_figures(PhaseStats& merged, const NameSum& sum, MergeProblems& problems) {
  merged.name = sum.name;
  sum.totals.store(merged);
  merged.overflow = std::ranges::any_of(sum.phases, &PhaseStats::overflow);
  merged.idle = std::ranges::any_of(sum.phases, &PhaseStats::idle);
  merged.incomplete = std::ranges::any_of(sum.phases, &PhaseStats::incomplete);
  merged.counters = sum.counters();
  merged.heap.reset();
  for (const PhaseStats* phase : sum.phases) {
    add_functions(merged.functions, phase->functions);
    add_waits(merged.waits, phase->waits);
    add_heap(merged.heap, phase->heap);
  }
  if (merged.duration) merge_buckets(*merged.duration, sum);
  if (merged.memory && merged.memory->peak_bytes) {
    const auto peak = [](const PhaseStats* phase) { return phase->memory ? phase->memory->peak_bytes : std::nullopt; };
    const PhaseStats* highest = std::ranges::max(sum.phases, {}, peak);
    if (highest->memory) merged.memory->peak_detail = highest->memory->peak_detail;
  }
  check_settings_agree(sum, problems);
}

/// Siblings of one name are one path, and their children are the next level's siblings. So each is visited once.
std::vector<PhaseStats> merge_siblings(const SumsByName& siblings, MergeProblems& problems) {
  std::vector<PhaseStats> merged;
  merged.reserve(siblings.rows().size());
  for (const NameSum& sum : siblings.rows()) {
    merge_figures(merged.emplace_back(), sum, problems);
    SumsByName children;
    for (const PhaseStats* phase : sum.phases) {
      for (const PhaseStats& child : phase->children) children.add(child);
    }
    merged.back().children = merge_siblings(children, problems);
  }
  return merged;
}

}  // namespace

std::vector<PhaseStats> merge_phases(const std::vector<Snapshot>& snapshots, MergeProblems& problems) {
  SumsByName top_level;
  for (const Snapshot& snapshot : snapshots) {
    for (const PhaseStats& phase : snapshot.phases) top_level.add(phase);
  }
  std::vector<PhaseStats> merged = merge_siblings(top_level, problems);
  assign_phase_ids(merged);
  return merged;
}

}  // namespace observatory::detail
