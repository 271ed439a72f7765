// From two sets of runs to a verdict on the whole, and on each path.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "diff/causes.h"
#include "diff/runs.h"
#include "diff/shared_tree.h"

namespace observatory::cli {

/// In the order in which they are listed.
enum class Verdict : std::uint8_t { slower, faster, moved, added, gone, unsure, same };

struct CompareOptions {
  double threshold = 0.03;  ///< The smallest change that counts, as a fraction.
  double ignored = 0.01;    ///< The smallest paths are not tested, up to this fraction of the whole together.
  bool per_call = false;    ///< Test the amount per call, and not per run.
  bool by_name = false;     ///< Compare names, and not paths.
};

/// A new or gone path that made a row change.
struct Cause {
  Path path{};
  Verdict verdict = Verdict::added;
  double amount = 0;
};

/// Amounts and calls are medians over the runs. What does not apply is NaN.
struct PathChange {
  Path path{};
  Verdict verdict = Verdict::unsure;
  BySide<double> amount{};
  BySide<double> calls{NAN, NAN};
  BySide<double> per_call{NAN, NAN};
  double change = NAN;  ///< 0.1 is 10% slower. Infinite for a rise from zero.
  double low = NAN;     ///< The change's 95% interval.
  double high = NAN;
  double p = NAN;               ///< Of a path, corrected for their number.
  std::size_t runs_needed = 0;  ///< On each side, to be likely to settle an unsure one. Zero if unknown.
  double detectable = NAN;      ///< The change that these runs would be likely to show, if noise hides a smaller one.
  std::vector<Cause> causes{};
  std::vector<std::string> moved{};  ///< The names whose time moved to or from it.
  std::vector<FunctionChange> functions{};
};

struct Comparison {
  CompareOptions options{};
  RunSelection selection{};
  BySide<std::size_t> runs{};
  std::size_t failed_runs = 0;
  PathChange total{};
  PathChange span{};                ///< Of the wall clock. It decides nothing.
  std::vector<PathChange> paths{};  ///< By verdict, and then by the amount at stake.
  std::size_t ignored = 0;
  std::size_t stray_runs =
      0;  ///< Those after that are slower than any before, by the threshold. Ranks make little of them.
  bool too_few_runs = false;  ///< No change of the whole could be shown, however large.
  OneSidedIdle one_sided_idle = OneSidedIdle::none;
  bool rests_on_idle = false;       ///< Some verdict is unsure, since counting a doubtful idle phase would change it.
  bool has_one_sided_mark = false;  ///< Both sides have a phase that only one of them marks as idle.
  std::vector<Comparison> by_live_bytes{};  ///< One, beside that of the allocated bytes of a sampled heap.

  [[nodiscard]] std::size_t count(Verdict verdict) const noexcept;
  [[nodiscard]] bool fails() const noexcept {
    return total.verdict == Verdict::slower || count(Verdict::slower) != 0 ||
           (!by_live_bytes.empty() && by_live_bytes.front().fails());
  }
};

Comparison compare(const Runs& runs, const CompareOptions& options);

}  // namespace observatory::cli
