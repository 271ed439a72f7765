#include "diff/rank_test.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace observatory::cli {
namespace {

/// With more, the normal approximation is good.
constexpr double most_exact_orderings = 1e30;

double orderings(std::size_t n, std::size_t m) noexcept {
  double count = 1;
  for (std::size_t i = 1; i <= n; ++i) count *= static_cast<double>(m + i) / static_cast<double>(i);
  return count;
}

double normal_tail(double z) noexcept { return std::erfc(z / std::numbers::sqrt2) / 2; }

/// The numbers of orderings with each U are the coefficients of the product of (1 - q^(m+i)) / (1 - q^i), i = 1..n.
/// Only the lower half is worked out: it is all that a test needs, and rounding would spoil the upper.
std::vector<double> exact_distribution(std::size_t n, std::size_t m) {
  std::vector<double> counts(n * m / 2 + 2);
  counts[0] = 1 / orderings(n, m);
  for (std::size_t i = 1; i <= n; ++i) {
    for (std::size_t u = counts.size(); u-- > m + i;) counts[u] -= counts[u - m - i];
    for (std::size_t u = i; u < counts.size(); ++u) counts[u] += counts[u - i];
  }
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return counts;
}

double nth_smallest(std::vector<double>& values, std::size_t index) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(index);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace

double RankTest::chance_of_at_most(std::size_t u, std::size_t n, std::size_t m) {
  if (n > m) std::swap(n, m);
  if (orderings(n, m) > most_exact_orderings) {
    const auto pairs = static_cast<double>(n * m);
    return normal_tail((pairs / 2 - static_cast<double>(u) - 0.5) /
                       std::sqrt(pairs * static_cast<double>(n + m + 1) / 12));
  }
  std::vector<double>& chances = exact_[{n, m}];
  if (chances.empty()) chances = exact_distribution(n, m);
  return chances[u];
}

RankResult RankTest::compare(const std::vector<double>& before, const std::vector<double>& after) {
  if (before.empty() || after.empty()) return {};
  std::vector<double> ratios;
  ratios.reserve(before.size() * after.size());
  std::size_t rises = 0;
  std::size_t falls = 0;
  for (const double earlier : before) {
    for (const double later : after) {
      ratios.push_back(later == earlier ? 1 : later / earlier);
      rises += later > earlier ? 1 : 0;
      falls += later < earlier ? 1 : 0;
    }
  }
  const std::size_t ties = ratios.size() - rises - falls;
  const auto p_of = [&](std::size_t u) { return std::min(1.0, 2 * chance_of_at_most(u, before.size(), after.size())); };
  RankResult result{p_of(std::min(rises, falls) + (ties + 1) / 2)};
  const double lower_middle = nth_smallest(ratios, (ratios.size() - 1) / 2);
  const double upper_middle = nth_smallest(ratios, ratios.size() / 2);
  result.ratio = lower_middle == 0 && std::isinf(upper_middle) ? 1 : std::sqrt(lower_middle * upper_middle);

  // The interval is the ratios, without as many at each end as the test would call significant.
  std::size_t significant = 0;
  for (std::size_t beyond = ratios.size() / 2; significant < beyond;) {
    const std::size_t middle = (significant + beyond) / 2;
    if (p_of(middle) <= significance) {
      significant = middle + 1;
    } else {
      beyond = middle;
    }
  }
  if (significant == 0) return result;
  result.low = nth_smallest(ratios, significant - 1);
  result.high = nth_smallest(ratios, ratios.size() - significant);
  return result;
}

bool can_show_a_change(std::size_t n, std::size_t m, double weight) noexcept {
  return 2 / orderings(n, m) < significance * weight;
}

std::size_t fewest_runs(double weight) noexcept {
  std::size_t runs = 1;
  while (!can_show_a_change(runs, runs, weight)) ++runs;
  return runs;
}

std::vector<double> corrected_for_number(const std::vector<double>& p_values, const std::vector<double>& weights) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return p_values[index] / weights[index]; });
  std::vector<double> corrected(p_values.size());
  double highest = 0;
  double weight_left = 1;
  for (const std::size_t index : order) {
    highest = std::max(highest, p_values[index] * std::max(weight_left / weights[index], 1.0));
    corrected[index] = std::min(highest, 1.0);
    weight_left -= weights[index];
  }
  return corrected;
}

double z_of_tail(double chance) noexcept {
  double z = 0;
  for (int halvings = 0; halvings < 30; ++halvings) {
    const double step = std::ldexp(8, -halvings);
    if (normal_tail(z + step) >= chance) z += step;
  }
  return z;
}

}  // namespace observatory::cli
