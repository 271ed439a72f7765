#include <observatory/prometheus_options.h>

#include <new>

#include "platform/cancellation_guard.h"
#include "process/guarded_snapshot.h"
#include "prometheus/mapping.h"
#include "prometheus/scrape_cost.h"

namespace observatory::detail {

bool export_families(const PrometheusOptions& options,
                     const std::function<void(const ExportedFamily& batch, bool first)>& sink) noexcept {
  const CancellationGuard cancellation_guard;
  const server_detail::ScrapeTimer timer;
  try {
    server_detail::map_to_families(server_detail::guarded_snapshot(server_detail::scraped_parts, nullptr), options,
                                   nullptr, sink);
    return true;
  } catch (const std::bad_alloc&) {
    return false;  // The caller may be built without exceptions.
  }
}

}  // namespace observatory::detail
