#pragma once

#include <observatory/snapshot.h>

#include <string_view>

namespace observatory::detail {

/// An empty one is none. Threads: any, with recording suppressed.
void set_process_label(std::string_view label) noexcept;

/// Under the registry lock.
std::string_view process_label() noexcept;

/// As Snapshot::clock.
std::string_view clock_name() noexcept;

/// Fills in the process, the clock, the moment and the cost of a phase. Threads: any, with recording suppressed.
void describe_process(Snapshot& snapshot);

}  // namespace observatory::detail
