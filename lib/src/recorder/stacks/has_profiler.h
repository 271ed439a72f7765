#pragma once

#include <algorithm>
#include <string>

#include "model/profile_words.h"
#include "platform/profiler.h"
#include "recorder/profiling_switch.h"

namespace observatory::detail {

/// Whether a switch can walk stacks and name their functions. If not, that is a problem. `own_library` is null if the
/// program lacks the one that the switch needs.
inline bool has_profiler_for(bool Profiling::*member, const void* own_library = &obs_detail_profiler) {
  const ProfileSwitch& row = *std::ranges::find(profile_switches, member, &ProfileSwitch::member);
  if (own_library == nullptr || &obs_detail_profiler == nullptr) {
    const Refusal refusal = refusal_without_library(row);
    return decline_profiling(refusal.cause, refusal.remedy);
  }
  return obs_detail_profiler.walk_stack != nullptr ||
         decline_profiling(std::string(row.subject) + " not sampled: this build has no unwinder that takes no lock",
                           "Build Observatory where there is glibc 2.35 or later.");
}

}  // namespace observatory::detail
