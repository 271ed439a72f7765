// A phase's self time as computing, blocked and preempted.
#pragma once

#include <algorithm>

#include "model/measures.h"

namespace observatory::detail {

/// What is left of self time. It means something only if the snapshot has `cpu_profiled_ns`.
inline Wide computing_ns(const PhaseStats& phase) noexcept {
  const Wide self_ns = measure::self_ns.value(phase);
  return self_ns - std::min(self_ns, measure::blocked_ns.value(phase) + measure::preempted_ns.value(phase));
}

/// A wait can be seen later than the self time that it belongs to, so a window may have more of it than of that.
inline void fit_split_into_self(PhaseStats& phase) {
  Wide rest_ns = measure::self_ns.value(phase);
  for (const Measure* part : {&measure::blocked_ns, &measure::preempted_ns}) {
    if (part->value(phase) > rest_ns) part->field.set(phase, rest_ns);
    rest_ns -= part->value(phase);
  }
}

}  // namespace observatory::detail
