// From two sets of runs to a verdict on each path.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "diff/runs.h"

namespace observatory::cli {

/// In the order in which they are listed.
enum class Verdict : std::uint8_t { slower, faster, added, gone, unsure, same };

struct CompareOptions {
  double threshold = 0.03;  ///< The smallest change that counts, as a fraction.
  double ignored = 0.01;    ///< The smallest paths are not tested, up to this fraction of all time together.
  bool per_call = false;    ///< Test self time per call, and not per run.
  bool computing = false;   ///< Of self time, the runs hold only the computing.
};

/// Times and calls are medians over the runs. What does not apply is not a finite number.
struct PathChange {
  std::vector<std::string> path{};
  Verdict verdict = Verdict::unsure;
  BySide<double> self_ns{};
  BySide<double> calls{};
  BySide<double> per_call_ns{};
  double change = NAN;  ///< Of the figure under test: 0.1 is 10% slower.
  double low = NAN;     ///< The change's 95% interval.
  double high = NAN;
  double p = NAN;               ///< Corrected for the number of paths.
  std::size_t runs_needed = 0;  ///< On each side, to be likely to settle an unsure path. Zero if unknown.
  double detectable = NAN;      ///< The change that these runs would be likely to show, if noise hides a smaller one.
};

struct Comparison {
  CompareOptions options{};
  BySide<std::size_t> runs{};
  BySide<double> total_ns{};
  std::vector<PathChange> paths{};  ///< By verdict, and then by the time at stake.
  std::size_t tested = 0;
  std::size_t ignored = 0;
  std::size_t fewest_runs = 0;  ///< On each side, with which the test can show a change among so many paths.
  bool too_few_runs = false;

  [[nodiscard]] std::size_t count(Verdict verdict) const noexcept;
};

Comparison compare(const Runs& runs, const CompareOptions& options);

}  // namespace observatory::cli
