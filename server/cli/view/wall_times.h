#pragma once

#include <observatory/snapshot.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>

namespace observatory::cli {

/// Gives a series of sums one process, whose time follows the wall clock, so that the page sees no restart.
/// Threads: one.
class LastingProcess {
 public:
  /// Gives that process's age in ns.
  std::uint64_t apply(Snapshot& sum);

 private:
  std::optional<ProcessInfo> process_;
  std::chrono::steady_clock::time_point started_;
};

/// A merge adds up the elapsed and profiled times of its processes, but the page's windows need times that follow the
/// wall clock. Threads: one.
class WallTimes {
 public:
  /// Gives the latest of a series of sums this elapsed time. Each profiled time grows by the share of it that it had
  /// of the processes' time meanwhile.
  void apply(Snapshot& sum, std::uint64_t wall_ns);

 private:
  struct Profiled {
    double summed_ns = 0;
    double share = 0;
    std::uint64_t wall_ns = 0;
  };

  double summed_ns_ = 0;
  std::uint64_t wall_ns_ = 0;
  std::array<Profiled, 4> profiled_{};
};

}  // namespace observatory::cli
