// The Mann-Whitney test, which assumes nothing of the noise's shape and is not swayed by one outlier.
#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

namespace observatory::cli {

inline constexpr double significance = 0.05;

struct RankResult {
  double p = 1;    ///< Two-sided, that both samples have one distribution.
  double low = 0;  ///< The 95% interval of the shift from `before` to `after`. Infinite for too few values.
  double high = 0;
};

/// Exact up to about fifty values a side, and on the safe side with ties. It keeps the distributions that it has
/// worked out. Threads: one.
class RankTest {
 public:
  RankResult compare(const std::vector<double>& before, const std::vector<double>& after);

 private:
  /// The chance that U is at most `u`, for samples of these sizes from one distribution.
  double chance_of_at_most(std::size_t u, std::size_t n, std::size_t m);

  std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> exact_;
};

/// The p of samples of these sizes that do not overlap.
double smallest_p(std::size_t n, std::size_t m) noexcept;

/// Holm's correction: with it, the chance of any false finding among all the tests stays within the significance.
std::vector<double> corrected_for_number(const std::vector<double>& p_values);

/// The z that a standard normal variable passes with this chance, which is under a half.
double z_of_tail(double chance) noexcept;

}  // namespace observatory::cli
