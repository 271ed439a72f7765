#include "recorder/thread_list.h"

#include <algorithm>
#include <utility>

#include "platform/scheduler.h"
#include "recorder/process_state.h"

namespace observatory::detail {

void ThreadList::add(ThreadState& thread) noexcept {
  const std::lock_guard lock(locks->thread_list);
  thread.older = std::exchange(newest_, &thread);
  (thread.older == nullptr ? oldest_ : thread.older->newer) = &thread;
  thread.listed = true;
  ++size_;
  ++additions_;
}

void ThreadList::unlink(ThreadState& thread) noexcept {
  (thread.older == nullptr ? oldest_ : thread.older->newer) = thread.newer;
  (thread.newer == nullptr ? newest_ : thread.newer->older) = thread.older;
  if (rotation_ == &thread) rotation_ = thread.newer;
  thread.listed = false;
  --size_;
}

ThreadRef ThreadList::remove(ThreadState& thread) noexcept {
  const std::lock_guard lock(locks->thread_list);
  unlink(thread);
  return ThreadRef(&thread);
}

std::vector<ThreadRef> ThreadList::copy() const {
  std::uint64_t none = 0;
  return copy_newer(none);
}

std::vector<ThreadRef> ThreadList::copy_newer(std::uint64_t& seen) const {
  constexpr std::size_t room_for_newcomers = 16;
  const auto wanted = [&] { return static_cast<std::size_t>(std::min<std::uint64_t>(size_, additions_ - seen)); };
  std::vector<ThreadRef> threads;
  while (seen != additions_) {
    threads.reserve(wanted() + room_for_newcomers);
    const std::lock_guard lock(locks->thread_list);
    const std::size_t count = wanted();
    if (count > threads.capacity()) continue;
    for (ThreadState* thread = newest_; threads.size() < count; thread = thread->older) {
      threads.push_back(share(*thread));
    }
    seen = additions_;
    break;
  }
  std::ranges::reverse(threads);
  return threads;
}

ThreadRef ThreadList::next_in_rotation() noexcept {
  const std::lock_guard lock(locks->thread_list);
  ThreadState* thread = rotation_ == nullptr ? oldest_ : rotation_;
  if (thread == nullptr) return nullptr;
  rotation_ = thread->newer;
  return share(*thread);
}

void ThreadList::abandon_all_but(ThreadState* kept) noexcept {
  for (ThreadState* next = oldest_; next != nullptr;) {
    ThreadState& thread = *std::exchange(next, next->newer);
    if (&thread == kept) continue;
    unlink(thread);
    thread.older = std::exchange(abandoned_, &thread);
  }
}

bool has_exited(const ThreadState& thread) noexcept {
  // Acquire pairs with the release in on_thread_exit().
  if (thread.exited.load(std::memory_order_acquire)) return true;
  // A child that no fork handler ran in has stale ids.
  const ProcessId pid = process_state.pid;
  return is_thread_gone(pid, thread.id) && process_id() == pid;
}

}  // namespace observatory::detail
