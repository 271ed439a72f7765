#include "diff/causes.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <string_view>

#include "diff/rank_test.h"
#include "model/functions.h"

namespace observatory::cli {
namespace {

constexpr std::size_t most_functions_listed = 5;
/// Of the growth of all that grew. Less is likely to be the noise of sampling.
constexpr double least_function_share = 0.1;

using ChangesByName = std::map<std::string_view, double>;

/// The change of each name in a row, as far as it is more than noise and adds to the change of the row itself.
ChangesByName sure_changes(const SharedRow& row, const Runs& runs, bool per_call, RankTest& test) {
  std::map<std::string_view, std::vector<const PathRuns*>> parts{{row.path.back(), row.own}};
  for (const PathRuns* path : row.unshared) parts[path->path.back()].push_back(path);
  ChangesByName changes;
  double net = 0;
  for (const auto& [name, paths] : parts) {
    Samples amounts = sum_by_run(paths, &PathFigures::amount, runs);
    if (per_call) amounts = at_usual_calls(amounts, row.calls);
    if (test.compare(amounts.before, amounts.after).p >= significance) continue;
    net += changes[name] = median(amounts.after) - median(amounts.before);
  }
  // A removed marker loses what its parent gains, and nothing leaves the row.
  for (auto& [name, change] : changes) change = std::clamp(change, std::min(net, 0.0), std::max(net, 0.0));
  return changes;
}

}  // namespace

std::vector<Movement> find_movements(const std::vector<SharedRow>& rows, const Runs& runs, bool per_call) {
  struct Flow {
    double gained = 0;
    double lost = 0;
  };
  RankTest test;
  std::vector<ChangesByName> changes;
  std::map<std::string_view, Flow> flows;
  for (const SharedRow& row : rows) {
    for (const auto& [name, change] : changes.emplace_back(sure_changes(row, runs, per_call, test))) {
      (change > 0 ? flows[name].gained : flows[name].lost) += std::abs(change);
    }
  }
  // A thread that is done sooner waits for longer, so the time outside every phase can take what any name lost.
  double saved = 0;
  for (const auto& [name, flow] : flows) saved += std::max(flow.lost - flow.gained, 0.0);
  if (Flow& outside = flows[detail::outside_name]; outside.gained != 0) outside.lost = saved;

  std::vector<Movement> movements(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const auto& [name, change] : changes[i]) {
      const Flow& flow = flows[name];
      const double moved = std::min(flow.gained, flow.lost);
      if (moved == 0 || change == 0) continue;
      movements[i].amount += change * moved / (change > 0 ? flow.gained : flow.lost);
      movements[i].names.emplace_back(name);
    }
  }
  return movements;
}

std::vector<FunctionChange> grown_functions(const SharedRow& row, const Runs& runs, bool per_call) {
  if (!runs.has_functions() || is_bytes(runs.selection().quantity)) return {};
  BySide<double> divisor{static_cast<double>(runs.count(Side::before)), static_cast<double>(runs.count(Side::after))};
  const auto calls = [&](Side side) { return std::reduce(row.calls[side].begin(), row.calls[side].end()); };
  if (per_call) divisor.after = divisor.before * calls(Side::after) / calls(Side::before);

  std::map<std::string_view, BySide<double>> means;
  for (const auto* paths : {&row.own, &row.unshared}) {
    for (const PathRuns* path : *paths) {
      for (const auto& [name, sums] : path->functions_ns) {
        for (const Side side : {Side::before, Side::after}) means[name][side] += sums[side] / divisor[side];
      }
    }
  }
  const auto growth = [](const FunctionChange& one) { return one.cpu_ns.after - one.cpu_ns.before; };
  std::vector<FunctionChange> grown;
  double all_growth = 0;
  for (const auto& [name, cpu_ns] : means) {
    if (cpu_ns.after > cpu_ns.before)
      all_growth += growth(grown.emplace_back(FunctionChange{std::string(name), cpu_ns}));
  }
  std::erase_if(grown, [&](const FunctionChange& one) { return growth(one) < all_growth * least_function_share; });
  std::ranges::stable_sort(grown, std::greater(), growth);
  grown.resize(std::min(grown.size(), most_functions_listed));
  return grown;
}

}  // namespace observatory::cli
