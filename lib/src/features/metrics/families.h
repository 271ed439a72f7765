#pragma once

#include <observatory/family.h>

#include <cstddef>

namespace observatory::detail {

/// The key of the series with these values, or zero if there is none. Threads: any; it takes no lock.
SeriesKey look_up_series(const MetricEntry& family, const LabelValue* values, std::size_t count) noexcept;

}  // namespace observatory::detail
