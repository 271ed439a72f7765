// Why a row changed: time that only moved between rows, and the functions that grew.
#pragma once

#include <string>
#include <vector>

#include "diff/shared_tree.h"

namespace observatory::cli {

/// What a row gained that others lost under the same name, or the reverse.
struct Movement {
  double amount = 0;  ///< Negative for a loss.
  std::vector<std::string> names{};
};

/// One for each row.
std::vector<Movement> find_movements(const std::vector<SharedRow>& rows, const Runs& runs, bool per_call);

struct FunctionChange {
  std::string name{};
  BySide<double> cpu_ns{};  ///< Its own sampled time in the mean run.
};

/// The few functions of a row that explain most of its growth, largest first.
std::vector<FunctionChange> grown_functions(const SharedRow& row, const Runs& runs, bool per_call);

}  // namespace observatory::cli
