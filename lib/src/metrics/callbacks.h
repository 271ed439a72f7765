// Calls the functions of CallbackGauges and CallbackCounters, under no lock. Threads: any.
#pragma once

#include <optional>

#include "registry/metric_table.h"

namespace observatory::detail {

/// Nothing if the gauge is gone, if its function threw or gave what no counter holds, or if this thread is inside a
/// callback already. Do not suppress recording around it: the function is the host's code and may record.
std::optional<double> read_callback(MetricEntry& metric) noexcept;

struct CallbackState {
  const void* identity = nullptr;  ///< Null if the gauge is gone, or if this thread is inside a callback.
  bool stuck = false;              ///< Calling it would probably block.
};

CallbackState callback_state(const MetricEntry& metric) noexcept;

/// A reader gave up on it. It counts as stuck until it returns, or until no call that was given up on still runs.
void mark_callback_stuck(MetricEntry& metric) noexcept;

/// For the child of a fork(), in which other threads' calls will never return.
void forget_callback_calls() noexcept;

}  // namespace observatory::detail
