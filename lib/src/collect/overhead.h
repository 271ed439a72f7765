#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "recorder/registry/path_totals.h"
#include "recorder/registry/paths.h"

namespace observatory::detail {

/// Estimates what recording has cost. Each record is priced when it is first met, so a change of clock reprices none.
/// Threads: one at a time, with recording suppressed.
class OverheadEstimate {
 public:
  /// Fills in each path's overhead, and gives the cost of all the records.
  Wide apply(TotalsByPath& paths);

 private:
  struct Priced {
    std::array<std::uint64_t, record_kind_count> records{};
    std::uint64_t calls = 0;
    std::uint64_t timed_calls = 0;
    double own_ns = 0;      // In this path's self time.
    double parents_ns = 0;  // In its parent's.
    double elsewhere_ns = 0;
  };

  static void price_new_records(const Path& path, const PathTotals& totals, Priced& priced);

  std::unordered_map<std::uint32_t, Priced> priced_;  // By path id.
};

}  // namespace observatory::detail
