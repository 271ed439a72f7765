#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

namespace observatory::cli {

/// merge() of any number of snapshots, in time linear in their size. Its memory follows the distinct paths and series.
/// Of what merge() keeps for each process, threads and the series of gauges, it keeps a bounded part, and says so.
/// Threads: one. May throw std::bad_alloc.
class RunningSum {
 public:
  /// With `by_process`, each snapshot's phases go under a row of their own.
  explicit RunningSum(bool by_process = false) noexcept : by_process_(by_process) {}

  void add(Snapshot snapshot);
  /// Empty if nothing was added.
  [[nodiscard]] Snapshot take() &&;

 private:
  void put_under_own_row(Snapshot& snapshot);
  void fold();

  bool by_process_;
  std::unordered_map<std::string, std::size_t> row_name_uses_;
  std::vector<Snapshot> parts_;  ///< After a fold, the first is the sum so far.
  std::size_t sum_size_ = 0;
  std::size_t added_size_ = 0;
  std::size_t list_limit_ = 1000;  ///< Raised so that no single snapshot is cut.
  std::size_t left_out_ = 0;
};

}  // namespace observatory::cli
