// A phase's self time as computing, blocked and preempted. The rest was not measured.
#pragma once

#include <algorithm>

#include "model/measures.h"

namespace observatory::detail {

inline double measured_ns(const PhaseStats& phase) noexcept {
  return phase.computing_ns + phase.blocked_ns + phase.preempted_ns;
}

/// Whether a switch of set_profiling() that was on for so long was on for all but a sliver of the snapshot.
inline bool covers_nearly_all(double profiled_ns, const Snapshot& snapshot) noexcept {
  return profiled_ns != 0 && profiled_ns * 100 >= snapshot.elapsed_ns * 95;
}

/// A part can be seen later than the self time that it belongs to, so a window may have more of it than of that.
inline void fit_split_into_self(PhaseStats& phase) {
  double rest_ns = phase.self_ns;
  for (const Measure* part : {&measure::blocked_ns, &measure::preempted_ns, &measure::computing_ns}) {
    if (part->value(phase) > rest_ns) part->field.set(phase, rest_ns);
    rest_ns -= part->value(phase);
  }
}

}  // namespace observatory::detail
