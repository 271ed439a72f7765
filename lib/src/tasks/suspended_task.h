#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "record/call_observer.h"
#include "registry/paths.h"

namespace observatory::detail {

/// A Frame in terms that hold on any thread.
struct SavedFrame {
  Token token = 0;  ///< With its marks.
  const Path* path = nullptr;
  bool recurses = false;
  std::uint64_t open_ns = 0;
  std::uint64_t start_bytes = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t peak_resets = 0;
  std::uint64_t outer_bytes = 0;
  std::size_t detail_size = 0;
};

/// What a Task took off its thread. Threads: whichever holds the Task.
struct SuspendedTask : Poolable {
  std::vector<SavedFrame> frames;  ///< The task's own first.
  std::string details;             ///< The frames' texts, end to end.
  std::vector<std::unique_ptr<CallObserver>> observers;
  std::int64_t suspended_ns = 0;
  /// A task's bytes travel with it, so that its peaks owe nothing to other work on the threads it visits.
  std::uint64_t live_bytes = 0;
  std::uint64_t forks = 0;
  std::uint64_t stray_ends = 0;  ///< How many there had been.
};

}  // namespace observatory::detail
