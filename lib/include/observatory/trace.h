// The trace: recent calls of every thread, in order, as a plain value whose fields mirror the JSON.
// Times are nanoseconds since ProcessInfo::started_unix_ms. Threads: as safe as a std::vector.
#pragma once

#include <observatory/function_stats.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace observatory {

/// One path of the phase tree.
struct TracePath {
  std::string name{};
  std::optional<std::uint32_t> parent{};  ///< An earlier index in Trace::paths. Absent at the top level.
};

/// A moment on a thread of the same process.
struct TraceLink {
  std::uint64_t thread = 0;
  std::uint64_t at_ns = 0;
};

/// One call. A phase in a Task has one for each time that the task runs. Direct recursion is one call.
struct TraceCall {
  std::uint32_t path = 0;  ///< An index in Trace::paths.
  bool open = false;       ///< It was still running where it ends here, which is mostly Trace::end_ns.
  std::uint64_t start_ns = 0;
  std::uint64_t duration_ns = 0;
  std::string detail{};
  /// Where the work came from: the start of the call whose Context this one runs under, or the end of its Task's
  /// last turn. Absent if the trace lacks that call.
  std::optional<TraceLink> from{};
};

/// The calls of one thread, live or ended. They nest, and are ordered by start, a parent before its children.
struct TraceLane {
  std::uint64_t thread = 0;  ///< The operating system's number for it.
  std::string name{};
  std::vector<TraceCall> calls{};
  std::int64_t pid = 0;   ///< Of its process, after a merge(). Otherwise zero.
  std::string process{};  ///< That process's label or name, after a merge().
};

/// The lanes have every call of `min_duration_ns` or more that ended after `since_ns`.
struct TraceCoverage {
  std::uint64_t min_duration_ns = 0;
  std::uint64_t since_ns = 0;
};

/// A call that took longer than its budget. The lanes keep what all threads did from `since_ns` until it ended.
struct Incident {
  std::uint32_t path = 0;  ///< An index in Trace::paths.
  std::uint64_t thread = 0;
  std::uint64_t start_ns = 0;
  std::uint64_t duration_ns = 0;
  std::uint64_t budget_ns = 0;
  std::string detail{};
  std::uint64_t since_ns = 0;
  std::uint64_t min_duration_ns = 0;  ///< Calls of that span that are shorter than this may be missing.
  std::int64_t pid = 0;               ///< As in TraceLane.
  std::uint64_t overruns = 1;         ///< This call, and those that overlap it and passed their budgets by less.
  /// The split of `duration_ns`, as a phase's self time has it. All are zero if it was not measured.
  std::uint64_t computing_ns = 0;
  std::uint64_t blocked_ns = 0;
  std::uint64_t preempted_ns = 0;
  std::vector<FunctionStats> functions{};  ///< Sampled in this call and the phases inside it.
  std::vector<WaitStats> waits{};          ///< Likewise.
};

/// Recent calls of 50 us or more, and whatever the slowest runs and the incidents keep, on one timeline.
struct Trace {
  std::uint64_t start_ns = 0;  ///< The span asked for. A call that overlaps it is here whole.
  std::uint64_t end_ns = 0;
  std::vector<TracePath> paths{};
  std::vector<TraceLane> lanes{};
  std::vector<TraceCoverage> coverage{};  ///< One for each class of duration, shortest first.
  std::vector<Incident> incidents{};      ///< The latest and the worst, latest first.
  std::string off_reason{};               ///< Why no calls are being recorded, and the remedy. Empty if they are.
  std::uint64_t dropped_overruns = 0;     ///< Calls over budget since the trace began that no kept incident stands for.
  /// How far its clock had fallen behind the system's by `end_ns`. merge() corrects for it.
  std::int64_t drift_ns = 0;
};

}  // namespace observatory
