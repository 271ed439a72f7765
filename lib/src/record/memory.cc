#include "record/memory.h"

#include <observatory/phase.h>

#include <algorithm>

#include "record/suppress_recording.h"
#include "record/threads.h"
#include "record/transitions.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

// What the host has reported of the library's own allocations on this thread.
OBS_DETAIL_TLS std::uint64_t suppressed_bytes = 0;

/// A frame without the mark has seen no change in live bytes, so what is live now was live at its start.
void begin_peaks(Frame& frame, std::uint64_t live_bytes, std::uint64_t resets) noexcept {
  if (frame.has(has_memory)) return;
  frame.start_bytes.publish(live_bytes);
  frame.peak_bytes.publish(live_bytes);
  frame.peak_resets.publish(resets);
  frame.mark(has_memory);
}

void raise_peak(Frame& frame, std::uint64_t bytes, std::uint64_t resets) noexcept {
  if (bytes < frame.peak_bytes.get()) return;
  frame.peak_bytes.publish(bytes);
  frame.peak_resets.publish(resets);
}

void store_peaks(PeakCells& cells, const Frame& frame, const SharedText* detail) {
  const std::uint64_t peak = frame.peak_bytes.get();
  if (peak >= cells.absolute.get()) cells.absolute.set(peak + 1);
  if (peak - frame.start_bytes.get() < cells.above_start.get()) return;
  if (detail != nullptr && cells.detail.get() == nullptr) cells.detail.publish(new SharedText);
  if (SharedText* kept = cells.detail.get()) {
    SharedText::Buffer buffer;
    kept->set(detail == nullptr ? std::string_view() : detail->read(buffer));
  }
  cells.above_start.publish(peak - frame.start_bytes.get() + 1);
}

}  // namespace

void propagate_peak(const Frame& frame, Frame& below) noexcept {
  if (!frame.has(has_memory) || frame.has(is_resumed)) return;
  begin_peaks(below, frame.start_bytes.get(), frame.peak_resets.get());
  raise_peak(below, frame.peak_bytes.get(), frame.peak_resets.get());
}

void finish_peaks(ThreadState& thread) noexcept {
  Frame& frame = *thread.top.get();
  propagate_peak(frame, *(&frame - 1));
  const SharedText* detail = innermost_detail(thread);
  for (CallObserver* observer : thread.observers) {
    observer->add_peak(frame.start_bytes.get(), frame.peak_bytes.get(), detail);
  }
  if (frame.recurses()) return;
  try_allocating([&] {
    NodeExtras& extras = frame.node.get()->ensure_extras();
    store_peaks(extras.peaks, frame, detail);
    const std::uint64_t resets = thread.resets.get();
    if (resets != 0 && frame.peak_resets.get() == resets) store_peaks(extras.recent_peaks, frame, detail);
  });
}

void count_as_live(Snapshot& snapshot) noexcept {
  ThreadState* thread = suppressed_bytes == 0 ? nullptr : ready_thread_if_any();
  if (thread == nullptr) return;
  const SuppressRecording suppress;
  try_allocating([&] {
    // A copy allocates just what it keeps.
    const std::uint64_t before = suppressed_bytes;
    Snapshot copy = snapshot;
    if (copy.since_start) copy.since_start = std::make_shared<const Snapshot>(*copy.since_start);
    std::swap(copy, snapshot);
    begin_peaks(*thread->top.get(), thread->live_bytes, thread->resets.get());
    thread->live_bytes += suppressed_bytes - before;
  });
}

void record_allocation(std::size_t bytes) noexcept {
  ThreadState* thread = bytes == 0 ? nullptr : ready_thread();
  if (thread == nullptr) {
    suppressed_bytes += bytes;
    return;
  }
  Frame& frame = *thread->top.get();
  Node& node = *frame.node.get();
  if (node.extras.get() == nullptr) [[unlikely]] {
    const SuppressRecording suppress;
    if (!try_allocating([&] { node.ensure_extras(); })) return;
  }
  node.extras.get()->allocated_bytes.add(bytes);
  begin_peaks(frame, thread->live_bytes, thread->resets.get());
  thread->live_bytes += bytes;
  raise_peak(frame, thread->live_bytes, thread->resets.get());
  for (CallObserver* observer : thread->observers) observer->allocate(bytes);
}

void record_free(std::size_t bytes) noexcept {
  ThreadState* thread = ready_thread_if_any();
  // Bytes that another thread allocated are not live on this one.
  const std::uint64_t freed = thread == nullptr ? 0 : std::min<std::uint64_t>(bytes, thread->live_bytes);
  if (freed == 0) return;
  begin_peaks(*thread->top.get(), thread->live_bytes, thread->resets.get());
  thread->live_bytes -= freed;
}

}  // namespace observatory::detail
