#pragma once

#include <string>
#include <vector>

#include "input/source.h"
#include "output/report_writer.h"

namespace observatory::cli {

struct ReportCall {
  std::vector<std::string> sources{};
  ReadOptions read{};
  OutputOptions output{};
  bool by_process = false;
};

/// `observatory report`. Gives the exit status, or throws a Failure.
int report_verb(ReportCall call);

}  // namespace observatory::cli
