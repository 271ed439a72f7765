// The steps of the history. Past the memory cap they are merged, and then the oldest are dropped.
#pragma once

#include <array>
#include <list>

#include "history/counting_resource.h"
#include "history/function_cells.h"
#include "history/metric_cells.h"
#include "history/phase_cells.h"

namespace observatory::server_detail::history {

/// The sets of slots. They are apart so that a request decodes only the one it reads.
enum Track : std::size_t { path_track, name_track, off_cpu_track, metric_track, function_track, track_count };

/// The time between two samples.
struct Step {
  std::uint64_t from_ns = 0;
  std::uint64_t to_ns = 0;
  std::size_t samples = 1;  ///< Above 1 once steps have been joined.
  bool is_split = false;    ///< Blocked and preempted time were measured in it.
  std::array<Changes, track_count> changes;
};

constexpr std::uint64_t to_ms(std::uint64_t ns) { return ns / 1'000'000; }

/// Threads: one at a time.
class Timeline {
 public:
  explicit Timeline(std::size_t max_bytes);

  /// Unless `with_metrics`, the snapshot lacks them, which is allowed only while they are not kept.
  void add(const Snapshot& snapshot, bool with_metrics);
  [[nodiscard]] bool has_given_up() const { return too_many_paths_; }

  /// What was recorded by the last sample at or before `ms`, or the first one at or after it, or else the nearest.
  [[nodiscard]] Snapshot at(std::uint64_t ms, bool after) const;

  /// Null while that part is too large to keep.
  [[nodiscard]] const PhaseCells* phases() const { return phases_ ? &*phases_ : nullptr; }
  [[nodiscard]] const MetricCells* metrics() const { return metrics_ ? &*metrics_ : nullptr; }
  /// Whether functions have become too large to keep.
  [[nodiscard]] bool is_without_functions() const { return too_many_functions_; }
  /// A track's values in the latest sample. Empty if it is not kept.
  [[nodiscard]] std::span<const std::uint64_t> latest(Track track) const;

  /// Oldest first.
  [[nodiscard]] const std::pmr::list<Step>& steps() const { return steps_; }
  [[nodiscard]] std::uint64_t first_ms() const { return to_ms(steps_.empty() ? last_ns_ : steps_.front().from_ns); }
  [[nodiscard]] std::uint64_t last_ms() const { return to_ms(last_ns_); }
  /// The Unix time at which first_ms() and last_ms() would be zero.
  [[nodiscard]] std::int64_t origin_unix_ms() const { return origin_unix_ms_; }
  /// Whether the cap has dropped steps from the last ten minutes.
  [[nodiscard]] bool shortened() const { return last_ms() < shortened_until_ms_; }
  [[nodiscard]] std::size_t bytes() const { return index_bytes() + step_memory_.bytes(); }
  [[nodiscard]] std::size_t max_bytes() const { return max_bytes_; }

 private:
  [[nodiscard]] std::size_t index_bytes() const { return index_memory_.bytes() + function_memory_.bytes(); }
  /// Null if that track is not kept.
  [[nodiscard]] const Cells* cells_of(Track track) const;
  void clear() noexcept;
  void restart();
  void extend(const Snapshot& snapshot, bool with_metrics);
  Step sample(const Snapshot& snapshot);
  void join(Step& earlier, const Step& later) const;
  void fit_index(std::size_t series);
  void drop_changes(Track track);
  void drop_functions();
  bool coarsen();
  void shorten();

  std::size_t max_bytes_;
  CountingResource index_memory_;
  CountingResource function_memory_;  ///< Their part of the index.
  CountingResource step_memory_;
  std::optional<PhaseCells> phases_;
  std::optional<MetricCells> metrics_;
  std::optional<FunctionCells> functions_;
  std::pmr::list<Step> steps_{&step_memory_};
  bool sampled_ = false;
  bool too_many_paths_ = false;      ///< Permanent: paths are never forgotten.
  bool too_many_functions_ = false;  ///< Likewise.
  std::uint64_t last_ns_ = 0;
  std::uint64_t cpu_profiled_ns_ = 0;
  std::int64_t origin_unix_ms_ = 0;
  std::uint64_t shortened_until_ms_ = 0;
  std::size_t refused_series_ = 0;  ///< How many there were when metrics stopped fitting.
  Snapshot head_;                   ///< The latest sample's process, clock and cost of a phase.
};

}  // namespace observatory::server_detail::history
