// Memory by phase. Threads: the owner of the state, but any may read the cells.
#pragma once

#include "recorder/registry/peak.h"
#include "recorder/shared_text.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// The highest memory peaks of a node's finished runs.
struct PeakCells {
  void clear() noexcept {
    above_start.set({});
    absolute.set({});
  }

  Cell<Peak> above_start;
  Cell<Peak> absolute;
  Cell<SharedText*> detail;  ///< Of the run that set `above_start`.
};

struct MemoryCells final : NodePart {
  static constexpr FeatureId feature = FeatureId::memory;

  ~MemoryCells() override {
    delete peaks.detail.get();
    delete recent_peaks.detail.get();
  }

  void clear() noexcept override {
    allocated_bytes.set(0);
    freed_bytes.set(0);
    peaks.clear();
    recent_peaks.clear();
  }

  void forget_recent_extremes() noexcept override { recent_peaks.clear(); }

  Sum allocated_bytes;  ///< While this was the innermost phase.
  Sum freed_bytes;
  PeakCells peaks;
  PeakCells recent_peaks;  ///< Since the last reset(); unused before the first.
};

/// Stores the peaks of the innermost frame, which is closing, and propagates them to its caller.
/// Call it with recording suppressed.
void finish_peaks(ThreadState& thread) noexcept;

/// The fast path for that, as `leave_with_peaks` describes.
void finish_peaks_and_leave(ThreadCells& cells, Token token, Frame* top, std::uint64_t marks) noexcept;

/// A host that records in its allocator will record freeing the snapshot, though it never saw it allocated. This
/// counts its bytes as live, and charges them to no phase. Do not suppress recording around it.
void count_as_live(Snapshot& snapshot) noexcept;

}  // namespace observatory::detail
