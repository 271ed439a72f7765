#include "record/memory.h"

#include <observatory/phase.h>

#include <algorithm>
#include <utility>

#include "model/tree_walk.h"
#include "record/observers.h"
#include "record/signal_handlers.h"
#include "record/suppress_recording.h"
#include "record/threads.h"
#include "record/transitions.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

// What the host has reported of the library's own allocations on this thread.
OBS_DETAIL_TLS std::uint64_t suppressed_bytes = 0;

// Bytes that threads have freed beyond what they had live, which others must then have allocated. A thread adds its
// share in batches, and leaves out that share when it reads the sum.
constinit std::atomic<std::uint64_t> unmatched_frees{0};
OBS_DETAIL_TLS std::uint64_t own_unmatched_frees = 0;
OBS_DETAIL_TLS std::uint64_t unbatched_frees = 0;

void add_unmatched_free(std::uint64_t bytes) noexcept {
  constexpr std::uint64_t largest_batch = 64 << 10;
  unbatched_frees += bytes;
  // Small at first, so that little is lost when a short-lived thread exits.
  if (unbatched_frees < std::min(own_unmatched_frees / 16, largest_batch)) return;
  own_unmatched_frees += unbatched_frees;
  unmatched_frees.fetch_add(std::exchange(unbatched_frees, 0), std::memory_order_relaxed);
}

void update_doubt(ThreadState& thread) noexcept {
  const std::uint64_t foreign = unmatched_frees.load(std::memory_order_relaxed) - own_unmatched_frees;
  const std::uint64_t fresh = foreign - std::exchange(thread.foreign_frees_seen, foreign);
  thread.live.doubt = thread.live.bytes == 0 ? 0 : thread.live.doubt + fresh;
}

/// A frame without the mark has seen no change in live bytes, so what is live now was live at its start.
void begin_peaks(Frame& frame, LiveBytes live, std::uint64_t resets) noexcept {
  if (frame.has(has_memory)) return;
  frame.start_bytes.publish(live);
  frame.peak_bytes.publish(live);
  frame.peak_resets.publish(resets);
  frame.mark(has_memory);
}

void raise_peak(Frame& frame, LiveBytes live, std::uint64_t resets) noexcept {
  const std::uint64_t peak = frame.peak_bytes.bytes.get();
  if (live.bytes < peak) return;
  if (live.bytes > peak) frame.peak_bytes.publish(live);
  frame.peak_resets.publish(resets);
}

void store_peaks(PeakCells& cells, const Frame& frame, const SharedText* detail) {
  const Peak above_start = Peak::above(frame.start_bytes.get(), frame.peak_bytes.get());
  cells.absolute.set(std::max(cells.absolute.get(), Peak::absolute(frame.peak_bytes.get())));
  if (!(cells.above_start.get() < above_start)) return;
  if (detail != nullptr && cells.detail.get() == nullptr && may_allocate_for(frame.name().text)) {
    cells.detail.publish(new SharedText);
  }
  if (SharedText* kept = cells.detail.get()) {
    SharedText::Buffer buffer;
    kept->set(detail == nullptr ? std::string_view() : detail->read(buffer));
  }
  cells.above_start.publish(above_start);
}

}  // namespace

void propagate_peak(const Frame& frame, Frame& below) noexcept {
  if (!frame.has(has_memory) || frame.has(is_resumed)) return;
  begin_peaks(below, frame.start_bytes.get(), frame.peak_resets.get());
  raise_peak(below, frame.peak_bytes.get(), frame.peak_resets.get());
}

void finish_peaks(ThreadState& thread) noexcept {
  Frame& frame = *thread.top.get();
  frame.node.get()->count(RecordKind::memory_peak);
  propagate_peak(frame, *(&frame - 1));
  const SharedText* detail = innermost_detail(thread);
  const LiveBytes peak = frame.peak_bytes.get();
  if (try_log(thread, LogEvent::peak, Peak::above(frame.start_bytes.get(), peak), Peak::absolute(peak), detail)) {
    note_logged_detail(thread, detail);
  }
  NodeExtras* extras = frame.recurses() ? nullptr : frame.node.get()->try_ensure_extras();
  if (extras == nullptr) return;
  try_allocating([&] {
    store_peaks(extras->peaks, frame, detail);
    const std::uint64_t resets = thread.resets.get();
    if (resets != 0 && frame.peak_resets.get() == resets) store_peaks(extras->recent_peaks, frame, detail);
  });
}

void count_as_live(Snapshot& snapshot) noexcept {
  ThreadState* thread = suppressed_bytes == 0 ? nullptr : ready_thread_if_any();
  if (thread == nullptr) return;
  const SuppressRecording suppress;
  try_allocating([&] {
    // A copy allocates just what it keeps.
    const std::uint64_t before = suppressed_bytes;
    Snapshot copy = copy_of(snapshot);
    if (copy.since_start) copy.since_start = std::make_shared<const Snapshot>(copy_of(*copy.since_start));
    std::swap(copy, snapshot);
    begin_peaks(*thread->top.get(), thread->live, thread->resets.get());
    thread->live.bytes += suppressed_bytes - before;
  });
}

void record_allocation(std::size_t bytes) noexcept {
  ThreadState* thread = bytes == 0 ? nullptr : ready_thread();
  if (thread == nullptr) {
    if (bytes != 0 && !SuppressRecording::active()) count_dropped_record("record_allocation()");
    suppressed_bytes += bytes;
    return;
  }
  Frame& frame = *thread->top.get();
  Node& node = *frame.node.get();
  NodeExtras* extras = node.try_ensure_extras();
  if (extras == nullptr) return;
  node.count(RecordKind::memory_change);
  extras->allocated_bytes.add(bytes);
  update_doubt(*thread);
  begin_peaks(frame, thread->live, thread->resets.get());
  thread->live.bytes += bytes;
  raise_peak(frame, thread->live, thread->resets.get());
  if (thread->observers.empty()) return;
  const SuppressRecording suppress;
  try_log(*thread, LogEvent::allocate, std::uint64_t{bytes});
}

void record_free(std::size_t bytes) noexcept {
  ThreadState* thread = ready_thread_if_any();
  const std::uint64_t freed = thread == nullptr ? 0 : std::min<std::uint64_t>(bytes, thread->live.bytes);
  if (freed != bytes && !SuppressRecording::active()) add_unmatched_free(bytes - freed);
  if (freed == 0) return;
  Frame& frame = *thread->top.get();
  frame.node.get()->count(RecordKind::memory_change);
  begin_peaks(frame, thread->live, thread->resets.get());
  thread->live.bytes -= freed;
}

}  // namespace observatory::detail
