#pragma once

#include <observatory/snapshot.h>

#include <string>

namespace observatory::server_detail {

/// The earlier side of a `?seconds` request, which may wait for minutes beside others. It keeps only what a
/// difference subtracts, at a few bytes for each number. Threads: one at a time. May throw std::bad_alloc.
class WindowStart {
 public:
  /// `snapshot` counts from the start of the process.
  explicit WindowStart(Snapshot snapshot);

  /// Fit only to be subtracted.
  [[nodiscard]] Snapshot unpack() const;

 private:
  Snapshot head_;  ///< Without phases, functions, metrics, threads and slowest runs.
  std::string packed_;
};

}  // namespace observatory::server_detail
