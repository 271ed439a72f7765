// Running the two commands of a comparison.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "diff/comparison.h"

namespace observatory::cli {

struct TrialOptions {
  BySide<std::string> commands{};  ///< For the shell.
  std::size_t runs = 0;            ///< On each side. Zero to go by the noise.
  /// Without one, five minutes unless `runs` is given.
  std::optional<std::chrono::milliseconds> max_time{};
  std::string keep{};  ///< A folder for the dumps, or empty.
  bool profile = false;
  bool allow_failed = false;
  bool mixed_clocks = false;
};

/// Warms up, and then runs the commands in pairs, each pair in a random order. Throws a Failure, or dies by the signal
/// that interrupts it.
Runs run_trials(const TrialOptions& options, const RunSelection& selection, const CompareOptions& compare_options);

}  // namespace observatory::cli
