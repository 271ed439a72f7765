#include "record/thread_list.h"

#include <utility>

namespace observatory::detail {

void ThreadList::add(ThreadState& thread) noexcept {
  const std::lock_guard lock(locks->thread_list);
  thread.older = std::exchange(newest_, &thread);
  (thread.older == nullptr ? oldest_ : thread.older->newer) = &thread;
  thread.listed = true;
  ++size_;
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
  constexpr std::size_t room_for_newcomers = 16;
  std::vector<ThreadRef> threads;
  for (;;) {
    threads.reserve(size_ + room_for_newcomers);
    const std::lock_guard lock(locks->thread_list);
    if (size_ > threads.capacity()) continue;
    for (ThreadState* thread = oldest_; thread != nullptr; thread = thread->newer) threads.push_back(share(*thread));
    return threads;
  }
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

}  // namespace observatory::detail
