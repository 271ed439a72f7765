// The Mann-Whitney test, which assumes nothing of the noise's shape and is not swayed by one outlier.
#pragma once

#include <cmath>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

namespace observatory::cli {

inline constexpr double significance = 0.05;

/// All four come from the ratios of every value after to every value before, so they agree.
struct RankResult {
  double p = 1;        ///< Two-sided, that both samples have one distribution.
  double ratio = NAN;  ///< The median one, which is the estimate of Hodges and Lehmann. Infinite for a rise from zero.
  double low = NAN;    ///< Its 95% interval. NaN for too few values.
  double high = NAN;
};

/// Exact up to about fifty values a side, and on the safe side with ties. It keeps the distributions that it has
/// worked out. Threads: one.
class RankTest {
 public:
  /// No value is negative.
  RankResult compare(const std::vector<double>& before, const std::vector<double>& after);

 private:
  /// The chance that U is at most `u`, for samples of these sizes from one distribution.
  double chance_of_at_most(std::size_t u, std::size_t n, std::size_t m);

  std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> exact_;
};

/// Whether samples of these sizes that do not overlap are significant, for a test with this share of the significance.
bool can_show_a_change(std::size_t n, std::size_t m, double weight) noexcept;
/// The least size of two equal samples that can.
std::size_t fewest_runs(double weight) noexcept;

/// Holm's correction, with weights that add up to 1. With it, the chance of any false finding among all the tests stays
/// within the significance.
std::vector<double> corrected_for_number(const std::vector<double>& p_values, const std::vector<double>& weights);

/// The z that a standard normal variable passes with this chance, which is under a half.
double z_of_tail(double chance) noexcept;

}  // namespace observatory::cli
