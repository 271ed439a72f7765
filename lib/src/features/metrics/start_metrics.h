#pragma once

#include "features/metrics/series_cells.h"
#include "features/table.h"
#include "recorder/feature.h"
#include "recorder/hooks.h"

namespace observatory::detail {

/// Call it before declaring a metric, with recording suppressed. Threads: any.
inline void start_metrics() noexcept {
  runtime_hooks.start_up();
  write_series_layout();
  use_feature(FeatureId::metrics, metrics_feature());
}

}  // namespace observatory::detail
