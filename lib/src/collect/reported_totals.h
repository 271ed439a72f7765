#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "recorder/registry/path_totals.h"

namespace observatory::detail {

/// What has been reported of each path, of all threads or of one. Threads: under the collector lock.
class ReportedTotals {
 public:
  /// Raises each time to the highest that was reported. A reading errs on the low side while a phase runs, so this
  /// keeps times from falling and leaves them exact once their calls have ended. It also fills in each path's
  /// overhead, and gives that of all.
  double apply(TotalsByPath& paths);

 private:
  static constexpr std::array times{&measure::self_ns,    &measure::wait_ns,      &measure::duration_sum_ns,
                                    &measure::blocked_ns, &measure::preempted_ns, &measure::computing_ns};
  static constexpr std::size_t first_part_of_self = 3;

  struct Reported {
    std::array<Wide, times.size()> highest_ns{};
    // Each call is priced when it is first met, so a change of clock reprices none.
    Wide priced_calls = 0;
    double clock_read_ns = 0;      ///< One for each call.
    std::uint64_t parents_ns = 0;  ///< As much of that as is known to fall into its parent too.
  };

  std::unordered_map<std::uint32_t, Reported> paths_;
};

}  // namespace observatory::detail
