#pragma once

#include <string>
#include <vector>

#include "diff/comparison.h"
#include "diff/trials.h"
#include "input/source.h"
#include "output/report_writer.h"

namespace observatory::cli {

struct DiffCall {
  BySide<std::vector<std::string>> sources{};  ///< Empty if there are commands to run.
  TrialOptions trials{};
  ReadOptions read{};
  Quantity quantity = Quantity::time;
  CompareOptions compare{};
  bool is_gate = false;  ///< The threshold was given, so someone relies on the exit status.
  OutputOptions output{};
};

/// `observatory diff`. Gives the exit status, or throws a Failure.
int diff_verb(DiffCall call);

}  // namespace observatory::cli
