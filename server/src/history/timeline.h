// The steps of the history. Past the memory cap old ones are joined, and then the oldest are dropped.
#pragma once

#include <array>
#include <list>

#include "history/counting_resource.h"
#include "history/function_cells.h"
#include "history/metric_cells.h"
#include "history/phase_cells.h"

namespace observatory::server_detail::history {

/// The sets of slots. They are apart so that a request decodes only the one it reads.
enum Track : std::size_t { path_track, name_track, computing_track, metric_track, function_track, track_count };

/// The time between two samples.
struct Step {
  std::uint64_t from_ns = 0;
  std::uint64_t to_ns = 0;
  std::size_t samples = 1;            ///< Above 1 once steps have been joined.
  bool is_split = false;              ///< Blocked and preempted time were measured in it.
  std::pmr::vector<Changes> changes;  ///< By Track.
};

constexpr std::uint64_t to_ms(std::uint64_t ns) { return ns / 1'000'000; }

/// The names, labels and latest values that the steps' changes refer to.
struct Index {
  explicit Index(std::pmr::memory_resource* memory) : phases(memory), metrics(memory), functions(memory) {}

  PhaseCells phases;
  MetricCells metrics;
  FunctionCells functions;
  /// By Track.
  const std::array<Cells*, track_count> tracks{&phases.paths, &phases.names, &phases.computing, &metrics.cells,
                                               &functions.cells};
};

/// Threads: one at a time.
class Timeline {
 public:
  explicit Timeline(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  void add(const Snapshot& snapshot) noexcept;
  /// Whether the latest sample alone needed more memory than there is, so that nothing is kept.
  [[nodiscard]] bool is_too_large() const { return too_large_; }

  /// What was recorded by the last sample at or before `ms`, or the first one at or after it, or else the nearest.
  [[nodiscard]] Snapshot at(std::uint64_t ms, bool after) const;

  [[nodiscard]] const Index& index() const { return *index_; }
  /// A track's values in the latest sample.
  [[nodiscard]] Values latest(Track track) const;

  /// Oldest first.
  [[nodiscard]] const std::pmr::list<Step>& steps() const { return steps_; }
  [[nodiscard]] std::uint64_t first_ms() const { return to_ms(steps_.empty() ? last_ns_ : steps_.front().from_ns); }
  [[nodiscard]] std::uint64_t last_ms() const { return to_ms(last_ns_); }
  /// The Unix time at which first_ms() and last_ms() would be zero.
  [[nodiscard]] std::int64_t origin_unix_ms() const { return origin_unix_ms_; }
  /// Whether the cap has dropped steps from the last ten minutes.
  [[nodiscard]] bool shortened() const { return last_ms() < shortened_until_ms_; }
  [[nodiscard]] std::size_t bytes() const { return memory_.bytes(); }
  [[nodiscard]] std::size_t max_bytes() const { return max_bytes_; }

 private:
  void extend(const Snapshot& snapshot);
  Step sample(const Snapshot& snapshot);
  void join(Step& earlier, const Step& later) const;
  bool join_old_steps();
  void drop_oldest_step();

  std::size_t max_bytes_;
  CountingResource memory_;
  std::optional<Index> index_{std::in_place, &memory_};
  std::pmr::list<Step> steps_{&memory_};
  bool sampled_ = false;
  bool too_large_ = false;
  std::uint64_t last_ns_ = 0;
  std::uint64_t cpu_profiled_ns_ = 0;
  std::int64_t origin_unix_ms_ = 0;
  std::uint64_t shortened_until_ms_ = 0;
  Snapshot head_;  ///< The latest sample's process, clock and cost of a phase.
};

}  // namespace observatory::server_detail::history
