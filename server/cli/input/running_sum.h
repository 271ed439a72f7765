#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace observatory::cli {

/// Each is raised as needed, so that no single snapshot is cut.
struct SumLimits {
  std::size_t list = 1000;  ///< Of threads, of abrupt ends, of incidents, and of each gauge's series.
  std::size_t trace_calls = 200'000;
  std::size_t functions = 100'000;  ///< Entries in all trees.
};

/// merge() of any number of snapshots, in time linear in their size. Its memory follows the distinct paths and series.
/// Of what merge() keeps for each process, it keeps a bounded part, and says so: threads, the series of gauges,
/// incidents, the trace's calls and sampled functions. Threads: one. May throw std::bad_alloc.
class RunningSum {
 public:
  /// With `by_process`, each snapshot's phases go under a row of their own.
  explicit RunningSum(bool by_process = false, SumLimits limits = {}) noexcept
      : by_process_(by_process), limits_(limits) {}

  void add(Snapshot snapshot);
  /// Empty if nothing was added.
  [[nodiscard]] Snapshot take() &&;

 private:
  void put_under_own_row(Snapshot& snapshot);
  void raise_limits_for(const Snapshot& snapshot, std::size_t functions);
  void fold();
  void limit_trace(Trace& trace);

  bool by_process_;
  SumLimits limits_;
  std::size_t rows_ = 0;
  std::vector<Snapshot> parts_;  ///< After a fold, the first is the sum so far.
  std::size_t sum_size_ = 0;
  std::size_t added_size_ = 0;
  std::size_t left_out_ = 0;
  std::size_t functions_left_out_ = 0;
  std::size_t calls_left_out_ = 0;
  std::uint64_t longest_left_out_ns_ = 0;
};

}  // namespace observatory::cli
