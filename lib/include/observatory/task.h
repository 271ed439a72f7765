// Tasks: phases that pause, and may go on on another thread.
#pragma once

#include <observatory/phase.h>

#include <string_view>

namespace observatory {

namespace detail {
struct SuspendedTask;
OBS_DETAIL_API Token enter_task(const Origin* origin, std::string_view name) noexcept;
OBS_DETAIL_API SuspendedTask* suspend(Token token) noexcept;
OBS_DETAIL_API void resume(Token token, SuspendedTask* task) noexcept;
}  // namespace detail

/// A phase that can leave its thread. Time while it runs counts as self and total, time while it is suspended
/// as wait, and the whole as one call. It starts out running on the thread that makes it.
/// One that is made while recording is off is not recorded, but still takes the phases inside it along.
/// Threads: one at a time. Hand it over only while it is suspended.
class OBS_DETAIL_SWITCHED_CLASS Task {
 public:
  OBS_DETAIL_MUST_NAME OBS_DETAIL_INLINE explicit Task(std::string_view name) noexcept
      : token_(detail::compiled_in ? detail::enter_task(nullptr, name) : 0) {}

  /// Nests under `parent`, whatever this thread has open.
  OBS_DETAIL_MUST_NAME OBS_DETAIL_INLINE Task(Context parent, std::string_view name) noexcept
      : token_(detail::compiled_in ? detail::enter_task(&parent.origin_, name) : 0) {}

  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task() { end(); }

  /// Takes the task and the phases open inside it off this thread. Does nothing if it is already suspended.
  void suspend() noexcept {
    if (detail::compiled_in && token_ != 0 && suspended_ == nullptr) suspended_ = detail::suspend(token_);
  }

  /// Puts them back, on this thread. Does nothing if the task is running.
  void resume() noexcept {
    if (detail::compiled_in && suspended_ != nullptr) detail::resume(token_, suspended_);
    suspended_ = nullptr;
  }

  /// Ends the task, running or suspended, and the phases open inside it. A second end does nothing.
  void end() noexcept {
    if (!detail::compiled_in || token_ == 0) return;
    if (suspended_ != nullptr) {
      resume();
      detail::unwind_to(token_);
    }
    detail::leave(token_);
    token_ = 0;
  }

 private:
  detail::Token token_;
  detail::SuspendedTask* suspended_ = nullptr;
};

}  // namespace observatory
