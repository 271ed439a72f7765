#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/object_pool.h"
#include "recorder/call_observer.h"
#include "recorder/frame.h"
#include "recorder/registry/paths.h"
#include "recorder/registry/peak.h"
#include "recorder/stray_ends.h"

namespace observatory::detail {

/// A Frame in terms that hold on any thread.
struct SavedFrame {
  Token token = 0;  ///< With its marks.
  const Path* path = nullptr;
  Node* node = nullptr;  ///< On the thread that is resuming it.
  bool recurses = false;
  std::uint64_t open_ns = 0;
  Stamp wall_start;
  CallId origin = 0;
  // Set if it has the mark for memory.
  LiveBytes start_bytes;
  LiveBytes peak_bytes;
  std::uint64_t peak_resets = 0;

  LiveBytes outer_bytes;
  std::size_t details_end = 0;

  [[nodiscard]] bool is_call() const noexcept { return (token & is_placeholder) == 0; }
};

/// What a Task took off its thread. Threads: whichever holds the Task.
struct SuspendedTask : Poolable {
  [[nodiscard]] std::string_view detail_of(std::size_t frame) const noexcept {
    const std::size_t start = frame == 0 ? 0 : frames[frame - 1].details_end;
    return {details.data() + start, frames[frame].details_end - start};
  }

  std::vector<SavedFrame> frames;  ///< The task's own first.
  std::size_t first_call = 0;      ///< Only placeholders come before it. It may be one past the end.
  std::string details;             ///< The frames' texts, end to end.
  std::vector<std::unique_ptr<CallObserver>> observers;
  std::int64_t suspended_ns = 0;
  /// A task's bytes travel with it, so that its peaks owe nothing to other work on the threads it visits.
  LiveBytes live;
  std::uint64_t forks = 0;
  std::uint64_t stray_ends = 0;  ///< How many there had been.
};

}  // namespace observatory::detail
