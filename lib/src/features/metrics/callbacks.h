// Calls the functions of CallbackGauges and CallbackCounters, under no lock. Threads: any.
#pragma once

#include <optional>

#include "recorder/registry/metric_table.h"

namespace observatory::detail {

/// Nothing if the gauge is gone, if its function threw or gave what no counter holds, or if this thread is inside a
/// callback already. Do not suppress recording around it: the function is the host's code and may record.
std::optional<double> read_callback(MetricEntry& metric) noexcept;

/// False if the gauge is gone, or if this thread is inside a callback.
bool can_read_callback(const MetricEntry& metric) noexcept;

/// Whether a call of it that a reader gave up on is still running.
bool is_callback_stuck(const MetricEntry& metric) noexcept;

/// A reader gave up on its running calls.
void mark_callback_stuck(MetricEntry& metric) noexcept;

/// For the child of a fork(), in which other threads' calls will never return.
void forget_callback_calls() noexcept;

}  // namespace observatory::detail
