#pragma once

#include <observatory/prometheus_options.h>

#include <atomic>
#include <memory>

#include "history/history.h"
#include "routes/access.h"

namespace observatory::server_detail {

/// What the routes know besides the request. Threads: any; only `*stopped` changes.
struct Site {
  /// Set when the server stops. It is first so that it is destroyed last: its end marks the end of the whole site.
  std::shared_ptr<std::atomic<bool>> stopped{};
  Access access{};
  PrometheusOptions prometheus{};
  std::shared_ptr<History> history{};  ///< Null when there is none.
};

}  // namespace observatory::server_detail
