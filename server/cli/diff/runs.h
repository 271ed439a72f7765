#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace observatory::cli {

enum class Side : std::uint8_t { before, after };

/// Something that each side has.
template <class Value>
struct BySide {
  Value before{};
  Value after{};

  Value& operator[](Side side) noexcept { return side == Side::before ? before : after; }
  const Value& operator[](Side side) const noexcept { return side == Side::before ? before : after; }
};

/// One path in one run.
struct PathFigures {
  double self_ns = 0;
  double calls = 0;  ///< Open ones included, since their time is.
};

struct PathRuns {
  std::vector<std::string> path{};
  BySide<std::vector<PathFigures>> runs{};  ///< Only those in which it ran.
};

/// What a comparison needs of each run. Threads: one.
class Runs {
 public:
  /// The test looks at every pair of runs.
  static constexpr std::size_t most_per_side = 2000;

  /// With `computing`, self time counts without its blocked and preempted parts.
  explicit Runs(bool computing = false) noexcept : computing_(computing) {}

  /// Throws a Failure past that limit.
  void add(Side side, const Snapshot& run);

  /// In the order first met.
  [[nodiscard]] const std::vector<PathRuns>& paths() const noexcept { return paths_; }
  /// Each run's time in all phases.
  [[nodiscard]] const BySide<std::vector<double>>& totals_ns() const noexcept { return totals_ns_; }

 private:
  void add_level(const std::vector<PhaseStats>& phases, std::size_t parent, std::map<std::size_t, PathFigures>& run);

  bool computing_;
  std::vector<PathRuns> paths_;
  std::map<std::pair<std::size_t, std::string>, std::size_t> places_;  ///< By the parent's place and the name.
  BySide<std::vector<double>> totals_ns_;
};

}  // namespace observatory::cli
