#include "process/guarded_snapshot.h"

#include <utility>

#include "base/callback_reader.h"
#include "process/snapshot_check.h"

namespace observatory::server_detail {
namespace {

void read_on_other_threads(std::span<detail::CallbackReading> readings, const StopFlag& stopped) {
  const auto values = std::make_shared<std::vector<std::optional<double>>>(readings.size());
  std::vector<HostCall> calls;
  calls.reserve(readings.size());
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const detail::CallbackReading reading = readings[i];
    calls.push_back({reading.metric, [values, i, reading] { (*values)[i] = reading.read(*reading.metric); }});
  }
  const std::vector<CallOutcome> outcomes = call_host(std::move(calls), stopped);
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (outcomes[i] == CallOutcome::returned) readings[i].value = (*values)[i];
    readings[i].stuck = outcomes[i] == CallOutcome::stuck;
  }
}

}  // namespace

Snapshot guarded_snapshot(const SnapshotOptions& options, const StopFlag& stopped) {
  return throw_if_failed(detail::snapshot_with(
      options, [&stopped](std::span<detail::CallbackReading> readings) { read_on_other_threads(readings, stopped); }));
}

}  // namespace observatory::server_detail
