// The states of the threads that record, and how long each one lives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/locks.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

struct ReleaseThread {
  void operator()(ThreadState* thread) const noexcept {
    if (--thread->references == 0) delete thread;
  }
};

/// Keeps a state allocated, also after its thread has exited. Destroy it with recording suppressed.
using ThreadRef = std::unique_ptr<ThreadState, ReleaseThread>;

inline ThreadRef share(ThreadState& thread) noexcept {
  ++thread.references;
  return ThreadRef(&thread);
}

/// Every state that is not yet folded into the totals of exited threads, oldest first. Threads: any.
class ThreadList {
 public:
  /// The list takes the state's first reference.
  void add(ThreadState& thread) noexcept;
  /// Gives that reference back.
  ThreadRef remove(ThreadState& thread) noexcept;

  [[nodiscard]] std::vector<ThreadRef> copy() const;
  /// Those that came after the first `seen` of all additions, and perhaps some older ones. Brings `seen` up to date.
  [[nodiscard]] std::vector<ThreadRef> copy_newer(std::uint64_t& seen) const;
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  /// Each state in turn, round and round. Null if there is none.
  ThreadRef next_in_rotation() noexcept;

  /// `visit` runs under the list's lock, so it must not allocate.
  template <class Visit>
  void for_each(Visit visit) const noexcept {
    const std::lock_guard lock(locks->thread_list);
    for (ThreadState* thread = oldest_; thread != nullptr; thread = thread->newer) visit(*thread);
  }

  /// For the child of a fork(). The others are neither freed nor unreachable, so that no leak checker blames the host.
  void abandon_all_but(ThreadState* kept) noexcept;

 private:
  void unlink(ThreadState& thread) noexcept;

  ThreadState* oldest_ = nullptr;
  ThreadState* newest_ = nullptr;
  ThreadState* rotation_ = nullptr;
  ThreadState* abandoned_ = nullptr;
  std::atomic<std::size_t> size_{0};
  std::atomic<std::uint64_t> additions_{0};
};

inline constinit ThreadList all_threads;

/// A thread that records after its last destructor, as one can inside free(), ends without telling us. Asking about it
/// takes a system call.
bool has_exited(const ThreadState& thread) noexcept;

/// Gives the threads that are not retired, and calls `copy_retired()`, which may read the totals of those that are.
/// Each thread is in exactly one of the two, even if it exits while the caller reads it.
template <class Copy>
std::vector<ThreadRef> split_threads(Copy copy_retired) {
  const std::lock_guard lock(locks->retired);
  copy_retired();
  return all_threads.copy();
}

}  // namespace observatory::detail
