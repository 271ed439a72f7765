// What `run --all` does in the command's own process. The library that it preloads is in server/preload/.
#pragma once

#include <optional>
#include <string>

namespace observatory::cli {

struct Preloading {
  std::string library{};                 ///< From the folder of this program. Empty if the build has none.
  std::optional<std::string> address{};  ///< Where the command is to serve. Empty for the usual place.
};

/// Sets the environment that commands inherit. Throws a Failure.
void preload_library(const Preloading& preloading);

/// Has this process serve the page, after it has become the command.
void mark_serving_process();

/// Leaves a note in `folder` if the library cannot reach the command.
void note_reach_of(const std::string& command, const std::string& folder);

/// Names the programs of the notes there.
void tell_of_unreached(const std::string& folder);

}  // namespace observatory::cli
