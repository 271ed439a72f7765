#include "diff/shared_tree.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <string_view>

namespace observatory::cli {
namespace {

// A difference between the sides of under this share of an idle phase's time is taken for noise.
constexpr double wait_noise = 0.1;

void add_to_runs(Samples& sums, const BySide<std::vector<PathFigures>>& runs, double PathFigures::*figure) {
  for (const Side side : {Side::before, Side::after}) {
    for (const PathFigures& one : runs[side]) sums[side][one.run] += one.*figure;
  }
}

void add_each(std::vector<double>& sums, const std::vector<double>& more) {
  std::ranges::transform(sums, more, sums.begin(), std::plus());
}

/// For each path, whether it ran on both sides, or its name did.
std::vector<bool> find_shared(const std::vector<PathRuns>& paths, bool by_name) {
  BySide<std::set<std::string_view>> names;
  for (const Side side : {Side::before, Side::after}) {
    for (const PathRuns& path : paths) {
      if (by_name && !path.runs[side].empty()) names[side].insert(path.path.back());
    }
  }
  std::vector<bool> shared;
  shared.reserve(paths.size());
  for (const PathRuns& path : paths) {
    const auto ran = [&](Side side) { return !path.runs[side].empty() || names[side].contains(path.path.back()); };
    shared.push_back(ran(Side::before) && ran(Side::after));
  }
  return shared;
}

/// A wait that one side has marked as a new idle phase may be in the other's row, under no name or another. If that row
/// is larger by as much, it counts on both, so that marking it is no gain. `idle` has the paths on one side only.
void add_newly_marked_waits(SharedRow& row, const std::vector<const PathRuns*>& idle, const Runs& runs,
                            OneSidedIdle if_doubtful) {
  Samples waits = sum_by_run({}, &PathFigures::amount, runs);
  for (const PathRuns* path : idle) add_to_runs(waits, path->idle_runs, &PathFigures::amount);
  const Side marked = median(waits.after) > median(waits.before) ? Side::after : Side::before;
  const Side other = marked == Side::after ? Side::before : Side::after;
  const double room = median(row.amounts[other]) - median(row.amounts[marked]);
  if (median(waits[other]) != 0 || median(waits[marked]) == 0) return;
  const double share = room / median(waits[marked]);
  using enum OneSidedIdle;
  row.one_sided_idle = share >= 1 - wait_noise ? counted : share >= wait_noise ? doubtful : left_out;
  if ((row.one_sided_idle == doubtful ? if_doubtful : row.one_sided_idle) == counted)
    add_each(row.amounts[marked], waits[marked]);
}

/// What each run's calls would have cost at the baseline's amounts per call.
Samples loads_of(const std::vector<SharedRow>& rows) {
  Samples loads = rows[0].calls;
  for (const SharedRow& row : rows) {
    const auto sum = [](const std::vector<double>& values) { return std::reduce(values.begin(), values.end()); };
    const double per_call = sum(row.amounts.before) / sum(row.calls.before);
    if (!std::isfinite(per_call)) continue;
    for (const Side side : {Side::before, Side::after}) {
      for (std::size_t run = 0; run < loads[side].size(); ++run) loads[side][run] += row.calls[side][run] * per_call;
    }
  }
  return loads;
}

}  // namespace

std::vector<SharedRow> shared_rows(const Runs& runs, bool by_name, OneSidedIdle if_doubtful) {
  const std::vector<PathRuns>& paths = runs.paths();
  const std::vector<bool> shared = find_shared(paths, by_name);

  std::vector<SharedRow> rows{{paths[0].path, {paths.data()}}};
  std::vector<std::size_t> row_of(paths.size());
  std::map<std::string_view, std::size_t> row_of_name;
  std::map<std::size_t, std::vector<const PathRuns*>> unshared_idle;  // By row.
  for (std::size_t i = 1; i < paths.size(); ++i) {
    const PathRuns& path = paths[i];
    if (shared[i]) {
      row_of[i] = by_name ? row_of_name.try_emplace(path.path.back(), rows.size()).first->second : rows.size();
      if (row_of[i] == rows.size()) rows.push_back({by_name ? Path{path.path.back()} : path.path});
      rows[row_of[i]].own.push_back(&path);
    } else {
      row_of[i] = row_of[path.parent];
      if (!path.runs.before.empty() || !path.runs.after.empty()) rows[row_of[i]].unshared.push_back(&path);
      if (path.idle_runs.before.empty() != path.idle_runs.after.empty()) unshared_idle[row_of[i]].push_back(&path);
    }
  }

  for (SharedRow& row : rows) {
    row.calls = sum_by_run(row.own, &PathFigures::calls, runs);
    row.amounts = sum_by_run(row.own, &PathFigures::amount, runs);
    for (const PathRuns* path : row.unshared) add_to_runs(row.amounts, path->runs, &PathFigures::amount);
  }
  for (const auto& [row, idle] : unshared_idle) add_newly_marked_waits(rows[row], idle, runs, if_doubtful);
  rows[0].calls = loads_of(rows);
  return rows;
}

Samples sum_of(const std::vector<SharedRow>& rows) {
  Samples sums = rows[0].amounts;
  for (const SharedRow& row : std::span(rows).subspan(1)) {
    for (const Side side : {Side::before, Side::after}) add_each(sums[side], row.amounts[side]);
  }
  return sums;
}

Samples sum_by_run(const std::vector<const PathRuns*>& paths, double PathFigures::*figure, const Runs& runs) {
  Samples sums{std::vector<double>(runs.count(Side::before)), std::vector<double>(runs.count(Side::after))};
  for (const PathRuns* path : paths) add_to_runs(sums, path->runs, figure);
  return sums;
}

Samples at_usual_calls(const Samples& amounts, const Samples& calls) {
  std::vector<double> baseline = calls.before;
  std::erase(baseline, 0);
  const double usual = median(baseline);
  Samples scaled;
  if (baseline.empty()) return scaled;
  for (const Side side : {Side::before, Side::after}) {
    for (std::size_t run = 0; run < amounts[side].size(); ++run) {
      if (calls[side][run] != 0) scaled[side].push_back(amounts[side][run] * usual / calls[side][run]);
    }
  }
  return scaled;
}

double median(std::vector<double> values) {
  if (values.empty()) return NAN;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace observatory::cli
