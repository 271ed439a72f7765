// Turns sums by series into the metrics of a snapshot. Threads: any.
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "collect/series_totals.h"

namespace observatory::detail {

/// What callbacks gave, by the rising order of their metrics.
using CallbackValues = std::vector<std::pair<std::size_t, double>>;

enum class WhichCallbacks { all, counters };

/// Runs the host's code, so hold no lock and do not suppress recording.
CallbackValues read_callbacks(WhichCallbacks which);

/// Every metric, with the series that exist now. It holds the registry lock for a few microseconds at a time.
std::vector<Metric> list_metrics(const SeriesTotals& totals, const CallbackValues& callbacks);

}  // namespace observatory::detail
