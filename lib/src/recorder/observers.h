// Keeps a thread's log and the observers that read it in step. Threads: the owner, with recording suppressed or
// under a FastPathGuard.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "recorder/push_frame.h"
#include "recorder/shared_text.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// A fast path comes in two forms. Only inside a Capture is the one that logs reached, after a test of the other has
/// failed.
enum class Logged : bool { no, yes };

/// Does all of adding `count` observers that can fail.
void reserve_observers(ThreadState& thread, std::size_t count);

/// The next spare observer reads the log from here on.
[[gnu::always_inline]] inline CallObserver& open_observer(ThreadState& thread, FastPathGuard& guard) noexcept {
  if (thread.observers.empty()) guard.then_use(thread.start_log());
  CallObserver& observer = thread.observers.open_spare();
  observer.unread = thread.log.end();
  return observer;
}

/// There must be room.
inline void push_observer(ThreadState& thread, std::unique_ptr<CallObserver> observer) noexcept {
  FastPathGuard guard(thread, thread.fast_limit.get());
  thread.observers.add_spare(std::move(observer));
  open_observer(thread, guard);
}

inline std::unique_ptr<CallObserver> pop_observer(ThreadState& thread) noexcept {
  FastPathGuard guard(thread, thread.fast_limit.get());
  thread.observers.close();
  if (thread.observers.empty()) guard.then_use(thread.stop_log());
  return thread.observers.take_spare();
}

/// Logs the start of a call. There must be room.
[[gnu::always_inline]] inline void log_enter(ThreadState& thread, Node& node, Stamp now) noexcept {
  thread.log.append(&node, now);
}

/// Has every observer catch up, and empties the log. False if a signal handler keeps one from it.
bool flush_log(ThreadState& thread) noexcept;

/// Logs an event if a Capture is open. False if it had to be refused.
template <class... Values>
bool try_log(ThreadState& thread, Values... values) noexcept {
  if (thread.observers.empty()) return true;
  if (!thread.log.has_room() && !flush_log(thread)) return false;
  thread.log.append(values...);
  return true;
}

/// Logs an event if a Capture is open and there is room, with recording not suppressed.
template <class... Values>
[[gnu::always_inline]] inline bool try_log_quickly(ThreadState& thread, Values... values) noexcept {
  const FastPathGuard guard(thread, thread.fast_limit.own());
  if (!thread.log.has_room()) return false;
  thread.log.append(values...);
  return true;
}

/// Logs an event without which the later ones would make no sense, and never flushes. A Capture must be open.
template <class... Values>
void log_in_spare_room(ThreadState& thread, Values... values) noexcept {
  if (thread.log.has_spare_room()) return thread.log.append(values...);
  for (CallObserver* observer : thread.observers) observer->give_up();
}

/// Logs an event that cannot be refused, if a Capture is open.
template <class... Values>
void log_event(ThreadState& thread, Values... values) noexcept {
  if (!try_log(thread, values...)) log_in_spare_room(thread, values...);
}

/// Call it after logging an event that holds `detail`.
inline void note_logged_detail(ThreadState& thread, const SharedText* detail) noexcept {
  if (detail != nullptr && !thread.observers.empty()) thread.log.refers_to_details = true;
}

}  // namespace observatory::detail
