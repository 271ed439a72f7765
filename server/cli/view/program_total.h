#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace observatory::cli {

/// Tells a process from all others, at whatever address it answers: its start, its id and its machine.
using ProcessKey = std::tuple<std::int64_t, std::int64_t, std::string>;

inline ProcessKey process_key(const ProcessInfo& process) {
  return {process.started_unix_ms, process.pid, process.host};
}

/// Adds to `now` the counters and histograms that it lacks, and gives those that have fallen, as they were.
std::vector<Metric> carry_metrics_over(std::vector<Metric> before, std::vector<Metric>& now);

/// Drops what holds only while a process runs: threads, open calls and gauges.
void drop_levels(Snapshot& snapshot);

/// All that some programs have counted, each process once. It never falls: not when one ends or restarts, and not when
/// it removes a series. Threads: one. May throw std::bad_alloc.
class ProgramTotal {
 public:
  /// Takes a snapshot that counts from the start. If the program could not be asked before it, and has been running
  /// for long meanwhile, what it did then goes to unwatched() as well. Gives that span, or zero.
  double update(Snapshot now, bool was_unreachable = false);
  /// Takes the last process at each address, and whether it still answers. Of the others, drops what holds only while
  /// they run: threads, open calls and gauges.
  void keep_running(const std::map<ProcessKey, bool>& answering);

  /// Appends snapshots whose merge is the total.
  void append_to(std::vector<Snapshot>& parts) const;
  /// The part of the total of which nobody knows when it happened, so that it belongs in no window.
  [[nodiscard]] const std::optional<Snapshot>& unwatched() const noexcept { return unwatched_; }

 private:
  std::map<ProcessKey, Snapshot> latest_;  ///< With the last values of the series that they no longer have.
  std::optional<Snapshot> retired_;
  std::optional<Snapshot> unwatched_;
};

}  // namespace observatory::cli
