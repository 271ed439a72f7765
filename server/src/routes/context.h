#pragma once

#include <observatory/prometheus_options.h>

#include <atomic>
#include <memory>

#include "history/history.h"
#include "routes/access.h"
#include "routes/other_processes.h"

namespace observatory::server_detail {

/// The configuration and state that all of a server's requests share. Threads: any; only `*stopped` changes.
struct RouteContext {
  /// Set when the server stops. Declared first and so destroyed last: a weak_ptr to it expires after the rest is gone.
  std::shared_ptr<std::atomic<bool>> stopped{};
  Access access{};
  PrometheusOptions prometheus{};
  std::shared_ptr<History> history{};              ///< Null when there is none.
  std::shared_ptr<const OtherProcesses> others{};  ///< Null where the routes show this process.
};

}  // namespace observatory::server_detail
