#include "diff/comparison.h"

#include <algorithm>
#include <functional>
#include <map>

#include "diff/rank_test.h"
#include "diff/shared_tree.h"

namespace observatory::cli {
namespace {

/// `runs_needed` is for finding a change of the threshold's size this often.
constexpr double wanted_power = 0.8;
constexpr double most_runs_advised = 1e6;
constexpr std::size_t most_causes = 3;

PathChange describe(Path path, const Samples& amounts, const Samples* calls) {
  PathChange row{std::move(path)};
  for (const Side side : {Side::before, Side::after}) {
    row.amount[side] = median(amounts[side]);
    if (calls == nullptr) continue;
    row.calls[side] = median((*calls)[side]);
    std::vector<double> per_call;
    for (std::size_t run = 0; run < amounts[side].size(); ++run) {
      if ((*calls)[side][run] != 0) per_call.push_back(amounts[side][run] / (*calls)[side][run]);
    }
    row.per_call[side] = median(per_call);
  }
  return row;
}

double at_stake(const PathChange& row) noexcept { return std::max(row.amount.before, row.amount.after); }

/// Gives verdicts by one threshold. A row's `weight` is its share of the significance. Threads: one.
class Judge {
 public:
  explicit Judge(double threshold) noexcept : threshold_(threshold) {}

  /// Fills in the change, its interval and an uncorrected p.
  void test(PathChange& row, const Samples& samples) {
    const RankResult result = test_.compare(samples.before, samples.after);
    row.change = result.ratio - 1;
    row.low = result.low - 1;
    row.high = result.high - 1;
    row.p = result.p;
  }

  void decide(PathChange& row, const Samples& samples, double weight) const noexcept {
    const bool has_enough_runs = can_show_a_change(samples.before.size(), samples.after.size(), weight);
    if (row.p < significance && std::abs(row.change) >= threshold_) {
      row.verdict = row.change > 0 ? Verdict::slower : Verdict::faster;
    } else if (row.low > -threshold_ && row.high < threshold_ && has_enough_runs) {
      // Finding no change is not finding that there is none.
      row.verdict = Verdict::same;
    } else {
      estimate_runs_needed(row, samples, weight);
    }
  }

  PathChange alone(PathChange row, const Samples& samples) {
    test(row, samples);
    decide(row, samples, 1);
    return row;
  }

  /// Whether a slower or faster row would not be so, had the other side had what moved too.
  bool has_only_moved(const PathChange& row, Samples samples, double moved) {
    if (!(moved / (median(samples.after) - median(samples.before)) >= 0.5)) return false;
    for (double& amount : moved > 0 ? samples.before : samples.after) amount += std::abs(moved);
    return alone({}, samples).verdict != row.verdict;
  }

 private:
  /// An interval narrows with the square root of the number of runs.
  void estimate_runs_needed(PathChange& row, const Samples& samples, double weight) const noexcept {
    const auto before = static_cast<double>(samples.before.size());
    const auto after = static_cast<double>(samples.after.size());
    const double runs = 2 / (1 / before + 1 / after);
    double needed = can_show_a_change(samples.before.size(), samples.after.size(), weight) ? 0 : fewest_runs(weight);
    // A stray run can keep a plain change from being significant among many paths.
    if (needed == 0 && (row.low >= threshold_ || row.high <= -threshold_)) needed = 2 * runs;
    const double error = (std::log1p(row.high) - std::log1p(row.low)) / 2 / z_of_tail(significance / 2);
    const double z = z_of_tail(significance / 2 * weight) + z_of_tail(1 - wanted_power);
    const double shortfall = z * error / std::log1p(threshold_);
    if (std::isfinite(error) && shortfall > 1) {
      row.detectable = std::expm1(z * error);
      needed = std::max(needed, std::min(runs * shortfall * shortfall, most_runs_advised));
    }
    row.runs_needed = static_cast<std::size_t>(std::ceil(needed));
  }

  double threshold_;
  RankTest test_;
};

struct Candidate {
  std::size_t place;  ///< Among the shared rows.
  PathChange row;
  Samples samples;
};

/// Each path under test makes every other one harder to decide, and the smallest are the noisiest.
/// Gives how many it dropped.
std::size_t drop_smallest(std::vector<Candidate>& candidates, double allowed) {
  std::ranges::stable_sort(candidates, std::greater(), [](const Candidate& one) { return at_stake(one.row); });
  const std::size_t all = candidates.size();
  while (!candidates.empty() && (allowed -= at_stake(candidates.back().row)) >= 0) candidates.pop_back();
  return all - candidates.size();
}

/// Half of the significance goes by size, so that many small paths cannot hide a large one, and half in equal parts.
std::vector<double> weights_of(const std::vector<Candidate>& candidates) {
  double whole = 0;
  for (const Candidate& one : candidates) whole += at_stake(one.row);
  std::vector<double> weights;
  weights.reserve(candidates.size());
  for (const Candidate& one : candidates) {
    weights.push_back((at_stake(one.row) / whole + 1 / static_cast<double>(candidates.size())) / 2);
  }
  return weights;
}

/// A row for each new or gone path, or name.
std::vector<PathChange> describe_unshared(const std::vector<const PathRuns*>& paths, const Runs& runs, bool by_name) {
  std::map<Path, std::vector<const PathRuns*>> groups;
  for (const PathRuns* path : paths) groups[by_name ? Path{path->path.back()} : path->path].push_back(path);
  std::vector<PathChange> rows;
  for (const auto& [path, group] : groups) {
    const Samples calls = sum_by_run(group, &PathFigures::calls, runs);
    rows.push_back(describe(path, sum_by_run(group, &PathFigures::amount, runs), &calls));
    rows.back().verdict = group[0]->runs.before.empty() ? Verdict::added : Verdict::gone;
  }
  return rows;
}

/// The largest new paths of a row that grew, or gone ones of one that shrank.
std::vector<Cause> causes_of(const PathChange& row, const std::vector<PathChange>& unshared) {
  std::vector<Cause> causes;
  for (const PathChange& one : unshared) {
    const bool is_notable = at_stake(one) >= std::abs(row.amount.after - row.amount.before) / 10;
    if (is_notable && (one.verdict == Verdict::added) == (row.change > 0)) {
      causes.push_back({one.path, one.verdict, at_stake(one)});
    }
  }
  std::ranges::stable_sort(causes, std::greater(), &Cause::amount);
  causes.resize(std::min(causes.size(), most_causes));
  return causes;
}

void compare_paths(Comparison& comparison, const std::vector<SharedRow>& rows, const Runs& runs, Judge& judge) {
  const CompareOptions& options = comparison.options;
  std::vector<Candidate> candidates;
  std::vector<const PathRuns*> unshared;
  for (const SharedRow& row : rows) {
    unshared.insert(unshared.end(), row.unshared.begin(), row.unshared.end());
    const auto place = static_cast<std::size_t>(&row - rows.data());
    PathChange described = describe(row.path, row.amounts, place == 0 ? nullptr : &row.calls);
    if (place == 0 && at_stake(described) == 0) continue;
    candidates.push_back(
        {place, std::move(described), options.per_call ? at_usual_calls(row.amounts, row.calls) : row.amounts});
  }
  comparison.paths = describe_unshared(unshared, runs, options.by_name);
  const BySide<double>& whole = comparison.total.amount;
  comparison.ignored = drop_smallest(candidates, options.ignored * std::min(whole.before, whole.after));

  std::vector<double> p_values;
  for (Candidate& one : candidates) {
    judge.test(one.row, one.samples);
    p_values.push_back(one.row.p);
  }
  const std::vector<double> weights = weights_of(candidates);
  p_values = corrected_for_number(p_values, weights);
  std::vector<Movement> movements;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    auto& [place, row, samples] = candidates[i];
    row.p = p_values[i];
    judge.decide(row, samples, weights[i]);
    if (row.verdict == Verdict::slower || row.verdict == Verdict::faster) {
      if (movements.empty()) movements = find_movements(rows, runs, options.per_call);
      row.causes = causes_of(row, describe_unshared(rows[place].unshared, runs, options.by_name));
      if (judge.has_only_moved(row, samples, movements[place].amount)) row.verdict = Verdict::moved;
    }
    if (row.verdict == Verdict::moved) row.moved = movements[place].names;
    if (row.verdict == Verdict::slower) row.functions = grown_functions(rows[place], runs, options.per_call);
    comparison.paths.push_back(std::move(row));
  }
  std::ranges::stable_sort(comparison.paths, {}, [](const PathChange& row) {
    const bool changed = row.verdict < Verdict::unsure;
    return std::pair(row.verdict, changed ? -std::abs(row.amount.after - row.amount.before) : -at_stake(row));
  });
}

Comparison compare_once(const Runs& runs, const CompareOptions& options, OneSidedIdle if_doubtful) {
  Comparison comparison{options, runs.selection(), {runs.count(Side::before), runs.count(Side::after)}, runs.failed()};
  const std::vector<SharedRow> rows = shared_rows(runs, options.by_name, if_doubtful);
  const Samples whole = sum_of(rows);
  const Samples tested = options.per_call ? at_usual_calls(whole, rows[0].calls) : whole;

  Judge judge(options.threshold);
  comparison.total = judge.alone(describe({}, whole, nullptr), tested);
  comparison.too_few_runs = !can_show_a_change(tested.before.size(), tested.after.size(), 1);
  const double slowest = tested.before.empty() ? HUGE_VAL : std::ranges::max(tested.before);
  for (const double amount : tested.after) comparison.stray_runs += amount > slowest * (1 + options.threshold) ? 1 : 0;
  comparison.span = judge.alone(describe({}, runs.spans_ns(), nullptr), runs.spans_ns());
  compare_paths(comparison, rows, runs, judge);
  comparison.one_sided_idle = std::ranges::max_element(rows, {}, &SharedRow::one_sided_idle)->one_sided_idle;
  return comparison;
}

/// Makes unsure each verdict that `other` does not share. More runs would not settle those.
void keep_common_verdicts(Comparison& comparison, const Comparison& other) {
  const auto keep_if_common = [&](PathChange& row, Verdict its_verdict) {
    if (row.verdict == its_verdict) return;
    row = {.path = std::move(row.path), .amount = row.amount, .calls = row.calls, .per_call = row.per_call};
    comparison.rests_on_idle = true;
  };
  keep_if_common(comparison.total, other.total.verdict);
  std::map<Path, Verdict> verdicts;
  for (const PathChange& row : other.paths) verdicts.emplace(row.path, row.verdict);
  for (PathChange& row : comparison.paths) {
    if (const auto found = verdicts.find(row.path); found != verdicts.end()) keep_if_common(row, found->second);
  }
  std::ranges::stable_sort(comparison.paths, {}, &PathChange::verdict);
  comparison.rests_on_idle = comparison.rests_on_idle || comparison.fails() != other.fails();
}

}  // namespace

std::size_t Comparison::count(Verdict verdict) const noexcept {
  return static_cast<std::size_t>(std::ranges::count(paths, verdict, &PathChange::verdict));
}

Comparison compare(const Runs& runs, const CompareOptions& options) {
  Comparison comparison = compare_once(runs, options, OneSidedIdle::left_out);
  if (comparison.one_sided_idle == OneSidedIdle::doubtful)
    keep_common_verdicts(comparison, compare_once(runs, options, OneSidedIdle::counted));
  comparison.has_one_sided_mark = std::ranges::any_of(runs.paths(), [](const PathRuns& path) {
    return path.is_marked_idle.before != path.is_marked_idle.after && !path.idle_runs.before.empty() &&
           !path.idle_runs.after.empty();
  });
  const Runs* live = runs.by_live_bytes();
  if (live != nullptr && (live->has_phases(Side::before) || live->has_phases(Side::after))) {
    comparison.by_live_bytes.push_back(compare(*live, options));
  }
  return comparison;
}

}  // namespace observatory::cli
