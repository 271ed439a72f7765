// Lists of waits. Two entries are the same wait if `kind` and `on` agree.
#pragma once

#include <observatory/snapshot.h>

#include <vector>

namespace observatory::detail {

using Waits = std::vector<WaitStats>;

OBS_DETAIL_API void add_waits(Waits& sum, const Waits& more);

/// Leaves out those that have no time left.
void subtract_waits(Waits& later, const Waits& earlier);

inline double waited_ns(const Waits& waits) noexcept {
  double sum = 0;
  for (const WaitStats& wait : waits) sum += wait.blocked_ns;
  return sum;
}

}  // namespace observatory::detail
