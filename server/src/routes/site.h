#pragma once

#include <observatory/prometheus_options.h>

#include <memory>

#include "history/history.h"
#include "routes/access.h"

namespace observatory::detail {

/// What the routes know besides the request. Threads: any; it does not change.
struct Site {
  Access access{};
  PrometheusOptions prometheus{};
  std::shared_ptr<History> history{};  ///< Null when there is none.
};

}  // namespace observatory::detail
