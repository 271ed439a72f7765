// Which process writes a report whose path has no `%p`, and so is the same for every child of fork().
#pragma once

#include <atomic>

#include "platform/this_process.h"
#include "recorder/frame.h"

namespace observatory::detail {

/// The path is the first process's until a daemon takes it over: a descendant that has left the owner's session.
/// Processes in between that record nothing, as in a double fork, do not count. Threads: any.
class ReportOwner {
 public:
  void start() noexcept { pid_ = process_id(); }

  /// Call it in the child of a fork().
  void enter_child() noexcept {
    if (is_first_ || has_recorded_) {
      descends_from_owner_ = is_first_ || is_detached();
      owners_session_ = session_id();
    }
    parent_ = pid_;
    pid_ = process_id();
    is_first_ = false;
    has_recorded_ = false;
  }

  void set_has_recorded() noexcept { has_recorded_ = true; }

  [[nodiscard]] bool is_first() const noexcept { return is_first_ && pid_ == process_id(); }
  [[nodiscard]] bool is_daemon() const noexcept { return is_detached() && pid_ == process_id(); }
  [[nodiscard]] bool has_recorded() const noexcept { return has_recorded_; }
  [[nodiscard]] bool has_outlived_parent() const noexcept { return parent_process_id() != parent_; }

 private:
  [[nodiscard]] bool is_detached() const noexcept { return descends_from_owner_ && session_id() != owners_session_; }

  ProcessId pid_ = 0;  ///< Not this process's after a clone() that ran no fork handlers.
  ProcessId parent_ = 0;
  ProcessId owners_session_ = 0;
  bool is_first_ = true;
  bool descends_from_owner_ = false;
  std::atomic<bool> has_recorded_{false};
};

}  // namespace observatory::detail
