// A phase's self time as computing, blocked and preempted.
#pragma once

#include <algorithm>

#include "model/measures.h"

namespace observatory::detail {

/// What is left of self time. It means something only if the snapshot has `cpu_profiled_ns`.
inline double computing_ns(const PhaseStats& phase) noexcept {
  const double self_ns = phase.self_ns;
  return self_ns - std::min(self_ns, phase.blocked_ns + phase.preempted_ns);
}

/// A wait can be seen later than the self time that it belongs to, so a window may have more of it than of that.
inline void fit_split_into_self(PhaseStats& phase) {
  double rest_ns = phase.self_ns;
  for (const Measure* part : {&measure::blocked_ns, &measure::preempted_ns}) {
    if (part->value(phase) > rest_ns) part->field.set(phase, rest_ns);
    rest_ns -= part->value(phase);
  }
}

}  // namespace observatory::detail
