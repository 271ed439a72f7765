// Snapshots: everything recorded, as a plain value whose fields mirror the JSON.
// Sums that can pass 64 bits are doubles. They hold whole numbers, exactly up to 2^53.
// Threads: a snapshot shares nothing that changes, so it is as safe as a std::vector.
#pragma once

#include <observatory/detail/config.h>
#include <observatory/function_stats.h>
#include <observatory/trace.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace observatory {

/// Calls that took at most `le_ns` and more than the bound below. Bounds are the same on every machine: each
/// whole number up to 16, then eight even steps from each power of two to the next.
struct DurationBucket {
  std::uint64_t le_ns = 0;
  std::uint64_t count = 0;
};

/// Finished calls, start to end. In direct recursion only the outermost call counts.
struct DurationStats {
  std::uint64_t count = 0;
  double sum_ns = 0;
  std::optional<std::uint64_t> max_ns{};  ///< Absent where a window cannot know it.
  std::uint64_t p50_ns = 0;               ///< Percentiles are within 7%.
  std::uint64_t p90_ns = 0;
  std::uint64_t p99_ns = 0;
  std::vector<DurationBucket> buckets{};  ///< Rising, not cumulative, empty ones left out.
};

/// Bytes asked for in a phase and its children. Peaks are those of one run on one thread, and are absent where a
/// window cannot know them.
struct MemoryStats {
  double allocated_bytes = 0;
  std::optional<std::uint64_t> peak_bytes{};  ///< Above what was live when the run started.
  std::optional<std::uint64_t> absolute_peak_bytes{};
  std::string peak_detail{};     ///< The detail text of the run with the highest `peak_bytes`.
  bool freed_elsewhere = false;  ///< A peak is absent because other threads may have freed what it counted.
  double freed_bytes = 0;        ///< Whoever allocated them.
};

/// What OBS_PHASE_COUNT added while a phase was the innermost one.
struct PhaseCounter {
  std::string name{};
  double value = 0;
};

/// What a phase itself has allocated with malloc() and new, whoever frees it. All are estimates from samples.
struct HeapStats {
  double allocated_bytes = 0;
  double live_bytes = 0;    ///< At the end of the span.
  double growth_bytes = 0;  ///< The change in `live_bytes` over the span, which may be negative.
  std::vector<FunctionStats> functions{};
};

struct PhaseStats;

/// A vector of phases that frees their descendants in a loop, so that destroying a deep tree takes no stack.
struct OBS_DETAIL_API PhaseList : std::vector<PhaseStats> {
  using vector::vector;
  PhaseList() = default;
  PhaseList(std::vector<PhaseStats> phases) noexcept;  // NOLINT(google-explicit-constructor)
  PhaseList(const PhaseList&) = default;
  PhaseList(PhaseList&&) = default;
  PhaseList& operator=(const PhaseList&) = default;
  PhaseList& operator=(PhaseList&&) = default;
  ~PhaseList();
};

/// One path of the phase tree, summed over threads.
struct PhaseStats {
  std::string name{};
  std::uint64_t calls = 0;  ///< Finished.
  std::uint64_t open = 0;   ///< Started and not finished.
  double total_ns = 0;      ///< `self_ns` plus the children's `total_ns`.
  double self_ns = 0;
  double wait_ns = 0;                   ///< Time suspended in a Task. No part of `total_ns`.
  std::uint64_t budget_ns = 0;          ///< From set_budget(); zero for none.
  std::uint64_t over_budget_calls = 0;  ///< Finished calls that took longer than the budget.
  bool overflow = false;                ///< This row gathers what went past a limit.
  std::optional<DurationStats> duration{};
  std::optional<MemoryStats> memory{};
  std::vector<PhaseCounter> counters{};
  PhaseList children{};  ///< In the order first recorded.
  /// The path's place in the order first recorded, process-wide, from 1. Not in the JSON.
  std::uint32_t id = 0;
  /// At least this much of `self_ns` is measurement: its own calls' reads of the clock, and its children's.
  double overhead_ns = 0;
  bool incomplete = false;  ///< Some of the time inside it went to the top-level (overflow) row instead.
  double blocked_ns = 0;    ///< The part of `self_ns` in which it slept, or waited for a lock or for I/O.
  double preempted_ns = 0;  ///< The part of `self_ns` in which it waited for a core.
  /// The sampled call stacks of its self time, from the function that opened it.
  std::vector<FunctionStats> functions{};
  /// The part of `self_ns` in which it ran on a core. What is none of the three parts was not measured.
  double computing_ns = 0;
  /// What it was blocked on. What these leave of `blocked_ns` was met by no sample.
  std::vector<WaitStats> waits{};
  std::optional<HeapStats> heap{};  ///< Absent if no sample fell in it.
  bool idle = false;                ///< From set_idle(): its self time is a wait for work.
};

enum class MetricType { counter, gauge, histogram };
enum class Unit { none, bytes, seconds };

struct Label {
  std::string name{};
  std::string value{};
};

/// A series' labels in their declared order: a read-only list that is cheap to copy.
class Labels {
 public:
  Labels() noexcept = default;
  explicit Labels(std::vector<Label> labels) : list_(std::make_shared<const std::vector<Label>>(std::move(labels))) {}
  Labels(std::initializer_list<Label> labels) : Labels(std::vector<Label>(labels)) {}

  [[nodiscard]] std::size_t size() const noexcept { return list_ ? list_->size() : 0; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] const Label* begin() const noexcept { return list_ ? list_->data() : nullptr; }
  [[nodiscard]] const Label* end() const noexcept { return begin() + size(); }
  const Label& operator[](std::size_t index) const noexcept { return (*list_)[index]; }

 private:
  std::shared_ptr<const std::vector<Label>> list_;
};

/// Observations of at most `le` and more than the bound below. The last bucket's `le` is infinity.
struct HistogramBucket {
  double le = 0;
  std::uint64_t count = 0;
};

struct Series {
  Labels labels{};
  double value = 0;                        ///< Of a gauge or a counter.
  std::uint64_t count = 0;                 ///< A counter's exact value, or a histogram's number of observations.
  double sum = 0;                          ///< Of a histogram's observations.
  std::vector<HistogramBucket> buckets{};  ///< All of a histogram's, rising, not cumulative.
  /// Tells a series from an earlier, removed one with the same labels. Not in the JSON.
  std::uint64_t id = 0;
};

struct Metric {
  std::string name{};
  MetricType type = MetricType::counter;
  std::string help{};
  Unit unit = Unit::none;
  std::vector<Series> series{};  ///< In the order first used.
};

/// A phase that a thread is inside. Direct recursion is one entry.
struct OpenPhase {
  std::string name{};
  std::uint64_t open_ns = 0;
  bool stalled = false;  ///< Open for longer than its budget.
  std::string detail{};  ///< Only from a black box.
};

/// What a thread is blocked on now, and for at least how long. Its functions are one stack.
struct ThreadWait : WaitStats {
  std::uint64_t holder = 0;  ///< The thread that holds the mutex. Zero if unknown.
  bool deadlocked = false;   ///< The holders lead back to this thread.
};

/// A live thread that has recorded something.
struct ThreadStats {
  std::uint64_t id = 0;  ///< The operating system's.
  std::string name{};
  std::vector<OpenPhase> stack{};    ///< Outermost first.
  std::optional<ThreadWait> wait{};  ///< Only with Profiling::waits.
};

/// A misuse or a limit reached. The message names the culprit and the remedy.
struct Problem {
  std::string kind{};
  std::uint64_t count = 0;
  std::string message{};
};

/// One run of a Capture.
struct SlowRun {
  std::string detail{};
  std::uint64_t duration_ns = 0;
  std::int64_t ended_unix_ms = 0;
  std::uint64_t thread = 0;
  std::vector<std::string> path{};   ///< Where the run stands in the process's tree, itself last.
  std::vector<PhaseStats> phases{};  ///< The run's own tree, without durations.
  std::uint64_t ended_ns = 0;        ///< Since the start of the process. Not in the JSON.
  /// When it started, on the trace's timeline. Absent under a clock that has no trace.
  std::optional<std::uint64_t> start_ns{};
  std::uint64_t omitted_calls = 0;  ///< How many of its calls, the shortest, it does not keep for the trace.
};

/// The ten slowest runs of one Capture name, slowest first.
struct SlowestRuns {
  std::string name{};
  std::vector<SlowRun> runs{};    ///< Since the start or the last reset().
  std::vector<SlowRun> recent{};  ///< Of the last four to five minutes.
};

/// How a process had ended when its snapshot was taken. A merge() has the last of these that any of its parts has.
enum class Ended { unknown, exit, running, abrupt };

struct ProcessInfo {
  std::string name{};
  std::int64_t pid = 0;  ///< Zero after a merge().
  std::int64_t started_unix_ms = 0;
  std::string host{};                   ///< The machine's name.
  std::string label{};                  ///< From set_label() or OBSERVATORY_LABEL.
  std::uint64_t start_fraction_ns = 0;  ///< How long after `started_unix_ms` it started: under a millisecond.
  /// How the command of `observatory run` ended: it exited with a status, or a signal ended it.
  std::optional<int> exit_status{};
  std::optional<int> signal{};
  Ended ended = Ended::unknown;
};

/// The last moment of a process that crashed, was killed, or called _exit() or exec(), from its black box.
struct AbruptEnd {
  ProcessInfo process{};
  std::int64_t last_recorded_unix_ms = 0;
  std::vector<ThreadStats> threads{};  ///< Those inside a phase. Each phase was open for at least its `open_ns`.
};

/// All strings in one that the library made are valid UTF-8. They hold no NUL, unless read_dump() found one.
struct OBS_DETAIL_API Snapshot {
  ProcessInfo process{};
  std::string clock{};  ///< "tsc", "steady", "cpu", "sampled" or "manual". Empty if memory ran out.
  std::int64_t taken_unix_ms = 0;
  double elapsed_ns = 0;  ///< The span covered.
  std::uint64_t resets = 0;
  double phase_cost_ns = 0;  ///< A call costs at least this, its two reads of the clock. Zero if it reads none.
  std::vector<PhaseStats> phases{};
  std::vector<Metric> metrics{};
  std::vector<ThreadStats> threads{};
  std::vector<SlowestRuns> slowest{};
  std::vector<Problem> problems{};
  /// After a reset(), the same moment counted from the start, which keeps differences right. Not in the JSON.
  std::shared_ptr<const Snapshot> since_start{};
  double outside_ns = 0;         ///< The recording threads' time outside every phase.
  double overhead_ns = 0;        ///< Recording has cost at least this. Zero under a manual clock.
  double cpu_ns = 0;             ///< The process's CPU time during `elapsed_ns`. Zero under a manual clock.
  std::optional<Trace> trace{};  ///< Only if SnapshotOptions::trace asked for it.
  /// For how much of `elapsed_ns` each switch of set_profiling() was in force. Zero if nothing was measured.
  double cpu_profiled_ns = 0;
  double functions_profiled_ns = 0;
  std::vector<FunctionStats> outside_functions{};  ///< The sampled call stacks of `outside_ns` and `unmarked_cpu_ns`.
  /// After a merge(), whose `elapsed_ns` is a sum: from the start of the first span to the end of the last. Else zero.
  std::uint64_t wall_ns = 0;
  /// How many instances the command has read from Prometheus. Of those it has only the sums of phases.
  std::uint64_t instances = 0;
  double waits_profiled_ns = 0;  ///< As `cpu_profiled_ns`.
  double heap_profiled_ns = 0;
  /// For how long, up to the end of the span, the heap was not sampled. What was allocated then is in no figure.
  double heap_missed_ns = 0;
  std::vector<WaitStats> outside_waits{};  ///< Those of `outside_ns`.
  std::optional<HeapStats> outside_heap{};
  std::vector<AbruptEnd> abrupt_ends{};   ///< Those inside a phase first, and then the latest first.
  std::uint64_t omitted_abrupt_ends = 0;  ///< How many more there were than the command lists.
  double unmarked_cpu_ns = 0;             ///< The part of `cpu_ns` in the program's threads that record nothing.

  /// Null when absent. The result points into this snapshot, so a temporary one has no look-ups.
  [[nodiscard]] const PhaseStats* find_phase(std::initializer_list<std::string_view> path) const& noexcept;
  [[nodiscard]] const Metric* find_metric(std::string_view name) const& noexcept;
  void find_phase(std::initializer_list<std::string_view> path) const&& = delete;
  void find_metric(std::string_view name) const&& = delete;
};

struct SnapshotOptions {
  bool since_start = false;  ///< Count from the start of the process, whatever reset() has done.
  /// The phases and stack of this live thread alone; metrics stay process-wide. `threads` is empty if there is none.
  std::optional<std::uint64_t> thread{};
  bool callbacks = true;                     ///< Read each CallbackGauge and CallbackCounter.
  bool slowest = true;                       ///< Fill in Snapshot::slowest.
  bool trace = false;                        ///< Fill in Snapshot::trace, whatever reset() has done.
  std::uint64_t trace_last_ns = UINT64_MAX;  ///< Of the trace, only what overlaps so long a span up to now.
  /// Fill in the sampled functions, the waits and the heap's stacks. None of them is kept by thread.
  bool functions = true;
  bool metrics = true;  ///< Fill in Snapshot::metrics.
  bool threads = true;  ///< Fill in Snapshot::threads, which takes several system calls for each thread.
};

/// Everything recorded up to now, running phases included. Threads: any; recording never waits for it.
[[nodiscard]] OBS_DETAIL_API Snapshot snapshot(const SnapshotOptions& options = {}) noexcept;

/// What happened in between, whatever reset() did. Gauges, `open` and threads come from `later`. Phases in which
/// nothing happened are left out.
[[nodiscard]] OBS_DETAIL_API Snapshot operator-(const Snapshot& later, const Snapshot& earlier) noexcept;

/// Several runs or processes as one. Paths, buckets, counters and histograms are summed, maxima and the slowest runs
/// are kept, and each gauge gets a `process` label. What does not fit together is listed under `problems`. A result
/// can be merged again, and a single snapshot comes back unchanged. Empty if memory ran out. Threads: any.
[[nodiscard]] OBS_DETAIL_API Snapshot merge(const std::vector<Snapshot>& snapshots) noexcept;

/// Snapshots and reports start again from zero. Gauges, differences and /metrics are unaffected. Threads: any.
OBS_DETAIL_API void reset() noexcept;

}  // namespace observatory
