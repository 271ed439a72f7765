// The table of a snapshot's own times. All are sums: a window subtracts them and a merge adds them.
#pragma once

#include <observatory/snapshot.h>

#include <array>
#include <string_view>

namespace observatory::detail {

struct ProcessTime {
  std::string_view key;  ///< In a dump.
  double Snapshot::*member;
  bool always_in_dump = false;  ///< The others are left out when zero.
};

/// In the order of a dump's keys.
inline constexpr auto process_times = std::to_array<ProcessTime>({
    {"elapsed_ns", &Snapshot::elapsed_ns, true},
    {"outside_ns", &Snapshot::outside_ns},
    {"overhead_ns", &Snapshot::overhead_ns},
    {"cpu_ns", &Snapshot::cpu_ns},
    {"unmarked_cpu_ns", &Snapshot::unmarked_cpu_ns},
    {"cpu_profiled_ns", &Snapshot::cpu_profiled_ns},
    {"functions_profiled_ns", &Snapshot::functions_profiled_ns},
    {"waits_profiled_ns", &Snapshot::waits_profiled_ns},
    {"heap_profiled_ns", &Snapshot::heap_profiled_ns},
});

}  // namespace observatory::detail
