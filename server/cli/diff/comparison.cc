#include "diff/comparison.h"

#include <algorithm>

#include "diff/rank_test.h"

namespace observatory::cli {
namespace {

/// `runs_needed` is for finding a change of the threshold's size this often.
constexpr double wanted_power = 0.8;
constexpr double most_runs_advised = 1e6;
/// Stands for a time of zero, which has no logarithm.
constexpr double least_ns = 1e-3;

double median(std::vector<double> values) {
  if (values.empty()) return NAN;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// A run in which the path did not appear took no time in it.
std::vector<double> per_run(const std::vector<PathFigures>& runs, double PathFigures::*figure, std::size_t all_runs) {
  std::vector<double> values(all_runs);
  std::ranges::transform(runs, values.begin(), figure);
  return values;
}

std::vector<double> per_call(const std::vector<PathFigures>& runs) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(),
                         [](const PathFigures& run) { return run.self_ns / std::max(run.calls, 1.0); });
  return values;
}

PathChange describe_path(const PathRuns& path, const BySide<std::size_t>& all_runs) {
  PathChange row{path.path};
  for (const Side side : {Side::before, Side::after}) {
    row.self_ns[side] = median(per_run(path.runs[side], &PathFigures::self_ns, all_runs[side]));
    row.calls[side] = median(per_run(path.runs[side], &PathFigures::calls, all_runs[side]));
    row.per_call_ns[side] = median(per_call(path.runs[side]));
  }
  if (path.runs.before.empty()) row.verdict = Verdict::added;
  if (path.runs.after.empty()) row.verdict = Verdict::gone;
  return row;
}

double time_at_stake(const PathChange& row) noexcept { return std::max(row.self_ns.before, row.self_ns.after); }

struct Candidate {
  const PathRuns* runs;
  PathChange row;
  BySide<std::size_t> sizes{};  ///< Of the samples under test.
  RankResult test{};
};

/// Each path under test makes every other one harder to decide, and the smallest are the noisiest.
/// Gives how many it dropped.
std::size_t drop_smallest(std::vector<Candidate>& candidates, double allowed_ns) {
  std::ranges::stable_sort(candidates, std::greater(), [](const Candidate& one) { return time_at_stake(one.row); });
  const std::size_t all = candidates.size();
  while (!candidates.empty() && (allowed_ns -= time_at_stake(candidates.back().row)) >= 0) candidates.pop_back();
  return all - candidates.size();
}

/// On logarithms, so that a shift is a ratio.
void test_path(Candidate& candidate, const Comparison& comparison, RankTest& test) {
  BySide<std::vector<double>> logs;
  for (const Side side : {Side::before, Side::after}) {
    const std::vector<PathFigures>& runs = candidate.runs->runs[side];
    logs[side] =
        comparison.options.per_call ? per_call(runs) : per_run(runs, &PathFigures::self_ns, comparison.runs[side]);
    for (double& value : logs[side]) value = std::log(std::max(value, least_ns));
    candidate.sizes[side] = logs[side].size();
  }
  candidate.test = test.compare(logs.before, logs.after);
  PathChange& row = candidate.row;
  const BySide<double>& figure = comparison.options.per_call ? row.per_call_ns : row.self_ns;
  row.change = (figure.after - figure.before) / figure.before;
  row.low = std::isfinite(candidate.test.low) ? std::expm1(candidate.test.low) : NAN;
  row.high = std::isfinite(candidate.test.high) ? std::expm1(candidate.test.high) : NAN;
}

bool can_show_a_change(const BySide<std::size_t>& runs, std::size_t paths) noexcept {
  return smallest_p(runs.before, runs.after) * static_cast<double>(paths) < significance;
}

Verdict verdict_of(const Candidate& candidate, const Comparison& comparison) noexcept {
  const PathChange& row = candidate.row;
  const double threshold = comparison.options.threshold;
  if (row.p < significance && row.change >= threshold && row.low >= 0) return Verdict::slower;
  if (row.p < significance && row.change <= -threshold && row.high <= 0) return Verdict::faster;
  // Finding no change is not finding that there is none.
  const bool rules_out_a_change = row.low > -threshold && row.high < threshold && std::abs(row.change) < threshold;
  return rules_out_a_change && can_show_a_change(candidate.sizes, comparison.tested) ? Verdict::same : Verdict::unsure;
}

/// Says what would settle an unsure path. An interval narrows with the square root of the number of runs.
void estimate_power(Candidate& candidate, const Comparison& comparison) noexcept {
  PathChange& row = candidate.row;
  if (!can_show_a_change(candidate.sizes, comparison.tested)) row.runs_needed = comparison.fewest_runs;
  const double error = (candidate.test.high - candidate.test.low) / 2 / z_of_tail(significance / 2);
  const double z = z_of_tail(significance / 2 / static_cast<double>(comparison.tested)) + z_of_tail(1 - wanted_power);
  const double shortfall = z * error / std::log1p(comparison.options.threshold);
  // Then it is not the noise: either the runs are too few, or the change is close to the threshold.
  if (!std::isfinite(error) || shortfall <= 1) return;
  row.detectable = std::expm1(z * error);
  const BySide<std::size_t>& sizes = candidate.sizes;
  const double runs = 2 / (1 / static_cast<double>(sizes.before) + 1 / static_cast<double>(sizes.after));
  const double needed = std::ceil(std::min(runs * shortfall * shortfall, most_runs_advised));
  row.runs_needed = std::max(static_cast<std::size_t>(needed), comparison.fewest_runs);
}

}  // namespace

std::size_t Comparison::count(Verdict verdict) const noexcept {
  return static_cast<std::size_t>(std::ranges::count(paths, verdict, &PathChange::verdict));
}

Comparison compare(const Runs& runs, const CompareOptions& options) {
  const BySide<std::vector<double>>& totals = runs.totals_ns();
  Comparison comparison{
      options, {totals.before.size(), totals.after.size()}, {median(totals.before), median(totals.after)}};
  std::vector<Candidate> candidates;
  for (const PathRuns& path : runs.paths()) {
    if (path.runs.before.empty() && path.runs.after.empty()) continue;
    PathChange row = describe_path(path, comparison.runs);
    if (row.verdict == Verdict::unsure) {
      candidates.push_back({&path, std::move(row)});
    } else {
      comparison.paths.push_back(std::move(row));
    }
  }
  comparison.ignored =
      drop_smallest(candidates, options.ignored * std::min(comparison.total_ns.before, comparison.total_ns.after));
  comparison.tested = candidates.size();
  comparison.too_few_runs = !can_show_a_change(comparison.runs, comparison.tested);
  comparison.fewest_runs = 1;
  while (!can_show_a_change({comparison.fewest_runs, comparison.fewest_runs}, comparison.tested))
    ++comparison.fewest_runs;

  RankTest test;
  std::vector<double> p_values;
  for (Candidate& candidate : candidates) {
    test_path(candidate, comparison, test);
    p_values.push_back(candidate.test.p);
  }
  p_values = corrected_for_number(p_values);
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    PathChange& row = candidates[i].row;
    row.p = p_values[i];
    row.verdict = verdict_of(candidates[i], comparison);
    if (row.verdict == Verdict::unsure) estimate_power(candidates[i], comparison);
    comparison.paths.push_back(std::move(row));
  }
  std::ranges::stable_sort(comparison.paths, {}, [](const PathChange& row) {
    const bool changed = row.verdict < Verdict::unsure;
    return std::pair(row.verdict, changed ? -std::abs(row.self_ns.after - row.self_ns.before) : -time_at_stake(row));
  });
  return comparison;
}

}  // namespace observatory::cli
