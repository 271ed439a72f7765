// Turns sums by series into the metrics of a snapshot. Threads: any.
#pragma once

#include <observatory/snapshot.h>

#include <span>
#include <vector>

#include "base/callback_reader.h"
#include "features/metrics/series_totals.h"

namespace observatory::detail {

/// What callbacks gave, by the rising order of their metrics.
using CallbackValues = std::vector<CallbackReading>;

enum class WhichCallbacks { all, counters };

/// The CallbackReader of the host's own calls. It skips callbacks that another reader has found to be stuck.
void read_on_this_thread(std::span<CallbackReading> readings) noexcept;

/// Runs the host's code, so hold no lock and do not suppress recording.
CallbackValues read_callbacks(WhichCallbacks which, const CallbackReader& reader);

/// Every metric, with the series that exist now. It holds the registry lock for a few microseconds at a time.
std::vector<Metric> list_metrics(const SeriesTotals& totals, const CallbackValues& callbacks);

}  // namespace observatory::detail
