#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "platform/blocked_call.h"
#include "recorder/stacks/function_names.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// What a blocked thread was found to wait for.
struct WaitSample {
  /// The thread that holds its lock now. Zero if that is not known.
  [[nodiscard]] std::uint64_t holder() const noexcept {
    return read_holder == nullptr ? 0 : read_holder(futex.address);
  }

  const Path* path = nullptr;
  WaitKind kind = WaitKind::other;
  std::int64_t at_ns = 0;  ///< A wall time within it.
  std::string object{};
  FunctionNumbers stack{};
  FutexWait futex{};
  std::uint64_t (*read_holder)(std::uintptr_t futex) noexcept = nullptr;
};

/// Where another thread is now. `thread` is null, here and below, for one that records nothing.
const Path& innermost_path(ThreadState* thread) noexcept;

/// Nothing for a futex if the thread has run since its CPU clock read `cpu_ns`. Under the slow features' lock.
std::optional<WaitSample> sample_wait(std::uint64_t id, ThreadState* thread, const Path& path, const BlockedCall& call,
                                      std::int64_t cpu_ns);

}  // namespace observatory::detail
