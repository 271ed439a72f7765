#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "output/report_writer.h"

namespace observatory::cli {

struct RunCall {
  std::vector<std::string> command{};
  OutputOptions output{};
  std::chrono::milliseconds every{1000};  ///< Zero for no periodic reports.
  bool by_process = false;
  bool label_commands = false;
  bool trace = false;
  bool profile = false;
};

/// `observatory run`. Gives the command's exit status, or dies by its signal. Throws a Failure before the command
/// starts.
int run_verb(const RunCall& call);

}  // namespace observatory::cli
