#pragma once

#include <string>
#include <vector>

#include "input/source.h"

namespace observatory::cli {

struct ViewCall {
  std::vector<std::string> sources{};
  ReadOptions read{};
  int port = 0;
};

/// `observatory view`. Serves until SIGINT or SIGTERM and then ends the process, or throws a Failure.
[[noreturn]] void view_verb(const ViewCall& call);

}  // namespace observatory::cli
