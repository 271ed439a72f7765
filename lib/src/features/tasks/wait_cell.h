#pragma once

#include <cstdint>
#include <optional>

#include "recorder/cell.h"
#include "features/tasks/wide_sum.h"

namespace observatory::detail {

/// When a path's calls were suspended on one thread, or when they were resumed there. A task may do each on another
/// thread, and each writes only its own cell. Threads: add() on the owner only.
struct WaitCell {
  /// A call that recurses directly has no wait of its own, so it has no moment.
  void add(std::optional<std::int64_t> moment_ns) noexcept {
    calls.publish(calls.get() + 1);
    if (moment_ns) moments_ns.add(static_cast<Wide>(*moment_ns));
  }

  Sum calls;
  WideSum moments_ns;
};

}  // namespace observatory::detail
