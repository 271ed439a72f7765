#pragma once

#include <string>
#include <vector>

#include "output/report_writer.h"
#include "run/dump_folder.h"
#include "run/preloading.h"

namespace observatory::cli {

struct RunCall {
  std::vector<std::string> command{};
  OutputOptions output{};
  Recording recording{};
  bool by_process = false;
  bool all = false;
  Preloading preloading{};
};

/// `observatory run`. Gives the command's exit status, or dies by its signal. Throws a Failure before the command
/// starts.
int run_verb(RunCall call);

}  // namespace observatory::cli
