#pragma once

#include <string>
#include <vector>

#include "diff/comparison.h"
#include "input/source.h"
#include "output/report_writer.h"

namespace observatory::cli {

struct DiffCall {
  BySide<std::vector<std::string>> sources{};
  ReadOptions read{};
  CompareOptions compare{};
  OutputOptions output{};
};

/// `observatory diff`. Gives the exit status, or throws a Failure.
int diff_verb(DiffCall call);

}  // namespace observatory::cli
