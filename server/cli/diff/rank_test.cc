#include "diff/rank_test.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/wide.h"

namespace observatory::cli {
namespace {

/// Up to this many orderings, their counts fit in 128 bits.
constexpr double most_exact_orderings = 1e30;

double orderings(std::size_t n, std::size_t m) noexcept {
  double count = 1;
  for (std::size_t i = 1; i <= n; ++i) count *= static_cast<double>(m + i) / static_cast<double>(i);
  return count;
}

double normal_tail(double z) noexcept { return std::erfc(z / std::numbers::sqrt2) / 2; }

/// The numbers of orderings with each U are the coefficients of the product of (1 - q^(m+i)) / (1 - q^i), i = 1..n.
std::vector<double> exact_distribution(std::size_t n, std::size_t m) {
  std::vector<detail::Wide> counts{1};
  counts.resize(n * m + 1);
  for (std::size_t i = 1; i <= n; ++i) {
    for (std::size_t u = counts.size(); u-- > m + i;) counts[u] -= counts[u - m - i];
    for (std::size_t u = i; u < counts.size(); ++u) counts[u] += counts[u - i];
  }
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  std::vector<double> chances;
  chances.reserve(counts.size());
  for (const detail::Wide count : counts)
    chances.push_back(static_cast<double>(count) / static_cast<double>(counts.back()));
  return chances;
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
  std::vector<double> shifts;
  shifts.reserve(before.size() * after.size());
  std::size_t rises = 0;
  std::size_t falls = 0;
  for (const double earlier : before) {
    for (const double later : after) {
      shifts.push_back(later - earlier);
      rises += later > earlier ? 1 : 0;
      falls += later < earlier ? 1 : 0;
    }
  }
  const std::size_t ties = shifts.size() - rises - falls;
  const auto p_of = [&](std::size_t u) { return std::min(1.0, 2 * chance_of_at_most(u, before.size(), after.size())); };
  RankResult result{p_of(std::min(rises, falls) + (ties + 1) / 2), -HUGE_VAL, HUGE_VAL};

  // The interval of Hodges and Lehmann: the shifts, without as many at each end as the test would call significant.
  std::size_t significant = 0;
  for (std::size_t beyond = shifts.size() / 2; significant < beyond;) {
    const std::size_t middle = (significant + beyond) / 2;
    if (p_of(middle) <= significance) {
      significant = middle + 1;
    } else {
      beyond = middle;
    }
  }
  if (significant == 0) return result;
  result.low = nth_smallest(shifts, significant - 1);
  result.high = nth_smallest(shifts, shifts.size() - significant);
  return result;
}

double smallest_p(std::size_t n, std::size_t m) noexcept { return 2 / orderings(n, m); }

std::vector<double> corrected_for_number(const std::vector<double>& p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return p_values[index]; });
  std::vector<double> corrected(p_values.size());
  double highest = 0;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    highest = std::max(highest, p_values[order[rank]] * static_cast<double>(order.size() - rank));
    corrected[order[rank]] = std::min(highest, 1.0);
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
