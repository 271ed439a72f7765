// How snapshots are exported to Prometheus. This header needs no prometheus-cpp.
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace prometheus {
class Collectable;
}  // namespace prometheus

namespace observatory {

/// Threads: a plain value.
struct PrometheusOptions {
  /// Goes before the names of the program's own metrics, joined by `_`. The names that the library defines and
  /// those from `collectables` stay as they are, so one set of rules and dashboards fits every program.
  std::string prefix{};
  /// Added to every series.
  std::vector<Label> labels{};
  /// Paths that get series of their own. Later ones are summed by phase under `path="(overflow)"`.
  std::size_t max_paths = 1000;
  /// The host's own prometheus-cpp registries, to show beside what Observatory records.
  std::vector<std::shared_ptr<const ::prometheus::Collectable>> collectables{};
  /// Export the standard `process_*` metrics. Turn it off if something else in the host exports them.
  bool process_metrics = true;
};

}  // namespace observatory
