#pragma once

#include <string>

#include "platform/profiler.h"
#include "recorder/profiling_switch.h"

namespace observatory::detail {

/// Whether stacks can be walked and named. If not, that is a problem whose words start with `subject`: "Waits are".
inline bool has_profiler_for(std::string subject) {
  if (!has_glibc) {
    return decline_profiling(subject += " not sampled: that needs glibc", "Build the program for glibc 2.35 or later.");
  }
  if (&obs_detail_profiler == nullptr) {
    return decline_profiling(subject += " not sampled: the profiler's library is not in this program",
                             "Link observatory::profiler (pkg-config: observatory-profiler).");
  }
  return obs_detail_profiler.walk_stack != nullptr ||
         decline_profiling(subject += " not sampled: this build has no unwinder that takes no lock",
                           "Build Observatory where there is glibc 2.35 or later.");
}

}  // namespace observatory::detail
