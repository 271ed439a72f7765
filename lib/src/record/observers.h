// Keeps a thread's log and the observers that read it in step. Threads: the owner, with recording suppressed.
#pragma once

#include <memory>

#include "record/thread_state.h"

namespace observatory::detail {

/// Does all of adding `count` observers that can fail.
void reserve_observers(ThreadState& thread, std::size_t count);

/// It reads the log from here on. There must be room.
inline void push_observer(ThreadState& thread, std::unique_ptr<CallObserver> observer) noexcept {
  thread.observers.push_back(observer.release());
  if (thread.observers.size() == 1) thread.switch_log();
  thread.observers.back()->unread = thread.log.end();
}

inline std::unique_ptr<CallObserver> pop_observer(ThreadState& thread) noexcept {
  std::unique_ptr<CallObserver> observer(thread.observers.back());
  thread.observers.pop_back();
  if (thread.observers.empty()) thread.switch_log();
  return observer;
}

/// Logs the start of a call. There must be room.
[[gnu::always_inline]] inline void log_enter(ThreadState& thread, Node& node, Stamp now) noexcept {
  thread.log.append(&node, now);
  node.count(RecordKind::captured_call);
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
