// Bytes allocated and memory peaks, by phase.
#include <observatory/phase.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/recorder_hooks.h"
#include "features/memory/memory.h"
#include "recorder/box/notes.h"
#include "recorder/feature.h"
#include "recorder/frame_peaks.h"
#include "recorder/process_state.h"
#include "recorder/stack_copy.h"
#include "recorder/thread_reading.h"

namespace observatory::detail {
namespace {

constexpr ZoneHooks charged_zones{[](std::size_t bytes) noexcept {
                                    if (!recording()) return false;
                                    record_allocation(bytes);
                                    return true;
                                  },
                                  record_free};

void read_peaks(const PeakCells& cells, Extremes& extremes) {
  const Peak above_start = cells.above_start.read();
  const Peak absolute = cells.absolute.get();
  if (!above_start || !absolute) return;
  extremes.add_peak(above_start, absolute, [&](std::string& text) { text = text_of(cells.detail.read()); });
}

/// The peaks that the open calls would have if they ended now.
void read_open_peaks(ThreadState& thread, std::uint64_t resets, TotalsByPath& paths) {
  StackCopy stack(thread);
  const std::span<Frame> frames = stack.frames();
  std::size_t described = frames.size();  // One past the nearest frame with a detail; zero for none.
  for (std::size_t i = frames.size(); i-- > 0;) {
    Frame& frame = frames[i];
    while (described > i + 1 || (described > 0 && !frames[described - 1].has(has_detail))) --described;
    const LiveBytes peak = frame.peak_bytes.get();
    if (!frame.has(has_memory) || peak.bytes < frame.start_bytes.get().bytes) continue;
    propagate_peak(frame, *(&frame - 1));
    if (frame.recurses()) continue;
    PathTotals& totals = paths[frame.node.get()->path_id];
    const auto detail = [&](std::string& text) { text = described == 0 ? "" : stack.detail_of(frames[described - 1]); };
    const Peak above_start = Peak::above(frame.start_bytes.get(), peak);
    totals.ever.add_peak(above_start, Peak::absolute(peak), detail);
    if (frame.peak_resets.get() == resets) totals.recent.add_peak(above_start, Peak::absolute(peak), detail);
  }
}

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class MemoryFeature final : public Feature {
 public:
  void apply_setting(Setting /*changed*/) const override {
    leave_with_peaks = finish_peaks_and_leave;
    installed_zone_hooks = &charged_zones;
    static constinit std::atomic<bool> has_layout{false};
    box::write_layout(has_layout, {{"node.memory", OBS_OFFSET(Node, parts) + offset_of_part<MemoryCells>},
                                   {"memory.allocated", OBS_OFFSET(MemoryCells, allocated_bytes)},
                                   {"memory.freed", OBS_OFFSET(MemoryCells, freed_bytes)}});
  }

  void end_marked_call(ThreadState& thread, std::uint64_t /*duration_ns*/) const noexcept override {
    if (thread.top.get()->has(has_memory)) finish_peaks(thread);
  }

  void hand_over(Snapshot& snapshot) const noexcept override { count_as_live(snapshot); }

  void read_thread(const ThreadReading& reading, TotalsByPath& paths) const override {
    const auto has_cells = [](const NodeReading& one) { return one.node->parts.find<MemoryCells>() != nullptr; };
    if (std::ranges::none_of(reading.nodes, has_cells)) return;
    const std::uint64_t resets = process_state.resets;
    const bool caught_up = reading.thread.resets.read() == resets;
    // The stack comes first: a peak is in its node before it leaves its frame.
    read_open_peaks(reading.thread, resets, paths);
    for (const NodeReading& one : reading.nodes) {
      const MemoryCells* cells = one.node->parts.find<MemoryCells>();
      if (cells == nullptr) continue;
      PathTotals& totals = paths[one.node->path_id];
      totals[measure::allocated_bytes] += cells->allocated_bytes.get();
      totals[measure::freed_bytes] += cells->freed_bytes.get();
      read_peaks(cells->peaks, totals.ever);
      if (caught_up) read_peaks(cells->recent_peaks, totals.recent);
    }
  }
};

}  // namespace

const Feature& memory_feature() noexcept {
  static constexpr MemoryFeature feature{};
  return feature;
}

}  // namespace observatory::detail
