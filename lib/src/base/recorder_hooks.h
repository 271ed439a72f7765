// What model/ and format/ tell the recorder, in a program that has one. They also link without it.
// In standard C++17, for lib/stub.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace observatory::detail {

struct ThreadCells;

struct RecorderHooks {
  /// Stops this thread's recording, and gives what restore() needs.
  ThreadCells* (*suppress)() noexcept;
  void (*restore)(ThreadCells* suppressed) noexcept;
  void (*record_out_of_memory)() noexcept;
};

inline constexpr RecorderHooks no_recorder{[]() noexcept -> ThreadCells* { return nullptr; },
                                           [](ThreadCells*) noexcept {}, []() noexcept {}};

/// Set by runtime/ at start-up, to a constant.
inline std::atomic<const RecorderHooks*> installed_recorder_hooks{&no_recorder};

inline const RecorderHooks& recorder_hooks() noexcept {
  return *installed_recorder_hooks.load(std::memory_order_relaxed);
}

/// Likewise for the bytes of zones.
struct ZoneHooks {
  /// Charges them to this thread's open phases, and says whether recording is on.
  bool (*record_allocation)(std::size_t bytes) noexcept;
  void (*record_free)(std::size_t bytes) noexcept;
};

inline constexpr ZoneHooks uncharged_zones{[](std::size_t) noexcept { return false; }, [](std::size_t) noexcept {}};
inline std::atomic<const ZoneHooks*> installed_zone_hooks{&uncharged_zones};
inline const ZoneHooks& zone_hooks() noexcept { return *installed_zone_hooks.load(std::memory_order_relaxed); }

/// SuppressRecording, for the layers below the recorder.
class SuppressRecordingIfLinked {
 public:
  SuppressRecordingIfLinked() noexcept = default;
  SuppressRecordingIfLinked(const SuppressRecordingIfLinked&) = delete;
  SuppressRecordingIfLinked& operator=(const SuppressRecordingIfLinked&) = delete;
  ~SuppressRecordingIfLinked() {
    hooks_.restore(suppressed_);
    errno = errno_;
  }

 private:
  const RecorderHooks& hooks_ = recorder_hooks();
  ThreadCells* suppressed_ = hooks_.suppress();
  int errno_ = errno;
};

}  // namespace observatory::detail
