#pragma once

#include <observatory/snapshot.h>

#include <cstring>
#include <string>

namespace observatory::cli {

/// "exited with status 3". Empty unless the command is known to have failed.
inline std::string failure_of(const ProcessInfo& process) {
  if (process.signal) {
    return "was ended by signal " + std::to_string(*process.signal) + " (" + strsignal(*process.signal) + ')';
  }
  if (process.exit_status.value_or(0) != 0) return "exited with status " + std::to_string(*process.exit_status);
  return process.ended == Ended::abrupt ? "had a process that ended abruptly: by a crash, a signal, _exit() or exec()"
                                        : "";
}

}  // namespace observatory::cli
