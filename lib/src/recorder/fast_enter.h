// Opens a phase that its thread has had in that place before. None of it takes a lock, allocates or calls a function.
// Threads: the owner of the state.
#pragma once

#include <cstdint>

#include "recorder/observers.h"
#include "recorder/thread_clock.h"
#include "recorder/transitions.h"

namespace observatory::detail {

/// Where a call is recorded, and the marks of its frame. It has no node if only the general path can say.
struct Place {
  Node* node;
  std::uint64_t marks = 0;
};

/// Whether the fast path that logs may open a phase, once the plain one may not.
[[gnu::always_inline]] inline bool is_logging(const ThreadState& thread, const Frame* top,
                                              const Frame* limit) noexcept {
  return limit != nullptr && top < thread.log.frame_limit;
}

/// Opens a timed call above `top`, where there is room, or gives false and changes nothing.
/// The thread must have no flag, and hold a FastPathGuard.
template <Logged logged>
[[gnu::always_inline]] inline bool try_begin_call(ThreadState& thread, Frame* top, Node& outer, Place place,
                                                  Token& token) noexcept {
  Stamp now;
  if (place.node == nullptr || (logged == Logged::yes && !thread.log.has_room()) || !try_stamp(thread, now))
      [[unlikely]] {
    return false;
  }
  token = next_token(thread);
  const std::uint64_t marks = place.marks | (logged == Logged::yes ? +is_captured : 0);
  begin_call(thread, top, outer, *place.node, token | marks, now, now, true);
  if constexpr (logged == Logged::yes) log_enter(thread, *place.node, now);
  return true;
}

}  // namespace observatory::detail
