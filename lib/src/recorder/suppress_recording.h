#pragma once

#include <cerrno>
#include <string_view>

#include "recorder/layout.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {

/// What `obs_detail_this_thread` points at while the thread must not record.
extern ThreadCells* const suppressed_thread;
/// And until its first record.
extern ThreadCells* const unattached_thread;

/// While one lives, this thread records nothing. The library holds one wherever it allocates, so a host that
/// records inside its allocator is neither charged for the library's memory nor led back into the library's locks.
/// It also puts errno back, since a phase often ends between a failed call and the check of its cause.
class SuppressRecording {
 public:
  SuppressRecording() noexcept {
    obs_detail_this_thread = suppressed_thread;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  SuppressRecording(const SuppressRecording&) = delete;
  SuppressRecording& operator=(const SuppressRecording&) = delete;
  ~SuppressRecording() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    obs_detail_this_thread = outer_;
    errno = errno_;
  }

  /// Has the thread go on with `state` afterwards, instead of the one that it had.
  void then_use(ThreadCells* state) noexcept { outer_ = state; }

  static bool active() noexcept { return obs_detail_this_thread == suppressed_thread; }

 private:
  ThreadCells* outer_ = obs_detail_this_thread;
  int errno_ = errno;
};

/// Whether the host's allocator has led back into the library, which may hold a lock. If so, `what` is a problem.
inline bool is_reentered(std::string_view what) noexcept {
  if (SuppressRecording::active()) record_problem(ProblemKind::reentered, what);
  return SuppressRecording::active();
}

}  // namespace observatory::detail
