#include "prometheus/exposition.h"

#include <utility>
#include <vector>

#include "process/guarded_snapshot.h"
#include "prometheus/body_size.h"
#include "prometheus/host_families.h"
#include "prometheus/host_metrics.h"
#include "prometheus/mapping.h"
#include "prometheus/protobuf_format.h"
#include "prometheus/scrape_cost.h"
#include "prometheus/text_format.h"

namespace observatory::server_detail {

std::string scrape(const PrometheusOptions& options, const WantedNames& wanted, const StopFlag& stopped) {
  const ScrapeTimer timer;
  const Snapshot now = guarded_snapshot(scraped_parts, stopped);
  TextFormat text(wanted.empty() ? expected_body_bytes(now, options) : 0, wanted);
  map_to_families(now, options, stopped, [&text](const auto& batch, bool first) { text.add(batch, first); });
  return std::move(text).finish();
}

std::string scrape_as_protobuf(const PrometheusOptions& options, const StopFlag& stopped) {
  const ScrapeTimer timer;
  ProtobufFormat out;
  map_to_families(guarded_snapshot(scraped_parts, stopped), options, stopped,
                  [&out](const auto& batch, bool first) { out.add(batch, first); });
  return std::move(out).finish();
}

void add_host_metrics(Snapshot& snapshot, const PrometheusOptions& options, const StopFlag& stopped) {
  if (options.collectables.empty()) return;
  ExportProblems problems;
  const ExportedLabels constants = constant_labels(options, problems);
  const std::vector<ExportedFamily> host = host_families(options, stopped, constants, problems);
  check_names(snapshot, options, constants, host, problems);
  snapshot.problems.insert(snapshot.problems.end(), problems.host().begin(), problems.host().end());
  if (problems.stuck()) snapshot.problems.push_back(*problems.stuck());
  append_host_metrics(snapshot.metrics, host);
}

void add_export_problems(Snapshot& snapshot, const PrometheusOptions& options) {
  ExportProblems problems;
  check_names(snapshot, options, constant_labels(options, problems), {}, problems);
  snapshot.problems.insert(snapshot.problems.end(), problems.own().begin(), problems.own().end());
}

}  // namespace observatory::server_detail
