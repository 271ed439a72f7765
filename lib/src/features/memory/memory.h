// Memory by phase. An allocation touches only the innermost frame; its peak moves outward as frames close.
// Threads: the owner of the state, with recording suppressed or under a FastPathGuard.
#pragma once

#include "recorder/observers.h"
#include "recorder/thread_state.h"
#include "recorder/transitions.h"

namespace observatory::detail {

/// A frame without the mark has seen no change in live bytes, so what is live now was live at its start.
[[gnu::always_inline]] inline void begin_peaks(Frame& frame, LiveBytes start, LiveBytes peak,
                                               std::uint64_t resets) noexcept {
  frame.start_bytes.publish(start);
  frame.peak_bytes.publish(peak);
  frame.peak_resets.publish(resets);
  frame.mark(has_memory);
}

/// Live bytes have gone from `start` to `peak` during the frame's call.
[[gnu::always_inline]] inline void raise_peak(Frame& frame, LiveBytes start, LiveBytes peak,
                                              std::uint64_t resets) noexcept {
  if (!frame.has(has_memory)) return begin_peaks(frame, start, peak, resets);
  const std::uint64_t highest = frame.peak_bytes.bytes.get();
  if (peak.bytes < highest) return;
  if (peak.bytes > highest) frame.peak_bytes.publish(peak);
  frame.peak_resets.publish(resets);
}

/// Lets the frame below `frame` know of a peak reached inside it.
inline void propagate_peak(const Frame& frame, Frame& below) noexcept {
  if (!frame.has(has_memory) || frame.has(is_resumed)) return;
  raise_peak(below, frame.start_bytes.get(), frame.peak_bytes.get(), frame.peak_resets.get());
}

/// Stores the peaks of the innermost frame, which is closing, and propagates them to its caller.
void finish_peaks(ThreadState& thread) noexcept;

/// The same for a frame that was never suspended, unless it sets a record, whose detail is to be kept. To be logged, it
/// needs room for an event.
template <Logged logged>
[[gnu::always_inline]] inline bool try_finish_peaks(ThreadState& thread, Frame& frame, bool recurses) noexcept {
  Node& node = *frame.node.get();
  const LiveBytes start = frame.start_bytes.get();
  const LiveBytes peak = frame.peak_bytes.get();
  const std::uint64_t resets = frame.peak_resets.get();
  const Peak above_start = Peak::above(start, peak);
  const Peak absolute = Peak::absolute(peak);
  const auto try_store = [&](PeakCells& cells) {
    if (cells.absolute.get() < absolute) cells.absolute.set(absolute);
    return !(cells.above_start.get() < above_start);
  };
  if (!recurses) {
    NodeExtras* extras = node.extras.get();
    if (extras == nullptr || !try_store(extras->peaks)) [[unlikely]]
      return false;
    if (resets != 0 && resets == thread.resets.get() && !try_store(extras->recent_peaks)) [[unlikely]]
      return false;
  }
  node.count(RecordKind::memory_peak);
  raise_peak(*(&frame - 1), start, peak, resets);
  if constexpr (logged == Logged::yes) {
    const SharedText* detail = innermost_detail(thread);
    thread.log.append(LogEvent::peak, above_start, absolute, detail);
    note_logged_detail(thread, detail);
  }
  return true;
}

/// A host that records in its allocator will record freeing the snapshot, though it never saw it allocated. This
/// counts its bytes as live, and charges them to no phase. Do not suppress recording around it.
void count_as_live(Snapshot& snapshot) noexcept;

}  // namespace observatory::detail
