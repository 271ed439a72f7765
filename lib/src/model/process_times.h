// The table of a snapshot's own times. All are sums: a window subtracts them and a merge adds them.
#pragma once

#include <observatory/snapshot.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "model/excess.h"

namespace observatory::detail {

struct ProcessTime {
  std::string_view key;  ///< In a dump.
  std::uint64_t Snapshot::*member;
  bool always_in_dump = false;  ///< The others are left out when zero.

  [[nodiscard]] Wide value(const Snapshot& snapshot) const noexcept {
    return with_excess(snapshot.*member, snapshot.excess, {"", key});
  }
  void set(Snapshot& snapshot, Wide value) const { snapshot.*member = split_excess(value, snapshot.excess, {"", key}); }
};

namespace process_time {
inline constexpr ProcessTime elapsed_ns{"elapsed_ns", &Snapshot::elapsed_ns, true};
inline constexpr ProcessTime outside_ns{"outside_ns", &Snapshot::outside_ns};
inline constexpr ProcessTime overhead_ns{"overhead_ns", &Snapshot::overhead_ns};
inline constexpr ProcessTime cpu_ns{"cpu_ns", &Snapshot::cpu_ns};
inline constexpr ProcessTime cpu_profiled_ns{"cpu_profiled_ns", &Snapshot::cpu_profiled_ns};
inline constexpr ProcessTime functions_profiled_ns{"functions_profiled_ns", &Snapshot::functions_profiled_ns};
}  // namespace process_time

/// In the order of a dump's keys.
inline constexpr std::array process_times{process_time::elapsed_ns,      process_time::outside_ns,
                                          process_time::overhead_ns,     process_time::cpu_ns,
                                          process_time::cpu_profiled_ns, process_time::functions_profiled_ns};

}  // namespace observatory::detail
