// For tests of instrumented code.
#pragma once

#include <observatory/detail/config.h>

#include <chrono>

namespace observatory::testing {

/// Drives all timing, on every thread, while it lives: time stands still but for advance().
/// Threads: any may advance it.
class OBS_DETAIL_API ManualClock {
 public:
  ManualClock() noexcept;
  ManualClock(const ManualClock&) = delete;
  ManualClock& operator=(const ManualClock&) = delete;
  ~ManualClock();

  /// A negative step plays a clock that jumps back.
  void advance(std::chrono::nanoseconds step) noexcept;
};

}  // namespace observatory::testing
