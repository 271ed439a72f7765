#pragma once

#include <observatory/zone.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "lexer.h"

namespace demo {

/// The C and C++ files under `folder`, sorted. Throws std::filesystem::filesystem_error if it cannot be listed.
std::vector<std::filesystem::path> find_sources(const std::filesystem::path& folder);

/// Gathers the names that source files define. Threads: any.
class Outliner {
 public:
  /// Reads, lexes, parses and indexes one file in `zone`. Gives its size, or zero if it was skipped.
  std::size_t outline(const std::filesystem::path& file, observatory::Zone& zone);

 private:
  void index(const Tokens& names);

  std::mutex mutex_;
  std::set<std::string, std::less<>> names_;
};

}  // namespace demo
