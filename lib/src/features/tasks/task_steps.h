// The steps of moving a Task that its fast and general paths share. Threads: the owner of the state.
#pragma once

#include <cstdint>

#include "features/tasks/suspended_task.h"
#include "recorder/frame_peaks.h"
#include "recorder/process_state.h"
#include "recorder/stray_ends.h"
#include "recorder/transitions.h"

namespace observatory::detail {

inline void begin_suspension(const ThreadState& thread, std::int64_t now_ns, SuspendedTask& task) noexcept {
  task.suspended_ns = now_ns;
  task.live = thread.live;
  task.forks = process_state.forks;
  task.stray_ends = stray_ends.count();
}

/// How long a call has run on this thread. A turn of a long task is mostly short.
inline std::uint64_t turn_ns(const Frame& frame, std::int64_t now_ns, std::uint64_t open_ns) noexcept {
  return frame.has(was_suspended) ? static_cast<std::uint64_t>(now_ns - frame.resumed_ns.get()) : open_ns;
}

inline void restore_peaks(Frame& frame, const SavedFrame& saved) noexcept {
  if ((saved.token & has_memory) != 0) begin_peaks(frame, saved.start_bytes, saved.peak_bytes, saved.peak_resets);
}

[[gnu::always_inline]] inline Frame& restore_frame(ThreadState& thread, const SavedFrame& saved, bool first,
                                                   Stamp start, Stamp now, std::int64_t resumed_ns,
                                                   bool timed) noexcept {
  const Token token = (saved.token & ~std::uint64_t{has_memory | has_detail | has_wall_start}) | was_suspended |
                      (first ? +is_resumed : 0);
  // Ahead of the token, whose marks say that they are set.
  Frame* top = thread.top.get();
  Frame& frame = *(top + 1);
  frame.resumed_ns.publish(resumed_ns);
  frame.origin.publish(saved.origin);
  begin_call(thread, top, *top->node.get(), *saved.node, token, start, now, timed);
  restore_peaks(frame, saved);
  frame.outer_bytes.publish(first ? thread.live : saved.outer_bytes);
  if ((saved.token & has_wall_start) != 0 || thread.clock.get().source() == ThreadSource::cpu) {
    frame.set_wall_start(saved.wall_start);
  }
  return frame;
}

}  // namespace observatory::detail
