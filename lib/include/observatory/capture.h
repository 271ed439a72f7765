// Captures: phases that also keep the tree of their own run.
#pragma once

#include <observatory/phase.h>
#include <observatory/snapshot.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace observatory {

namespace detail {
OBS_DETAIL_API Snapshot finish_capture(Token token) noexcept;
/// `result`, if given, gets the run's tree.
OBS_DETAIL_API void end_described_capture(Token token, const std::function<std::string()>& describe,
                                          Snapshot* result) noexcept;
}  // namespace detail

/// A phase that also records what happens inside this one run on this thread. The slowest runs of each name are
/// kept in Snapshot::slowest, whether or not finish() is called.
/// Threads: the one that made it, or the one that runs its Task.
class OBS_DETAIL_SWITCHED_CLASS Capture {
 public:
  /// `text` says what this run works on, such as a file or a query. Both strings are copied.
  OBS_DETAIL_MUST_NAME OBS_DETAIL_INLINE explicit Capture(std::string_view name, std::string_view text = {}) noexcept
      : token_(detail::recording() ? detail::enter_capture(nullptr, name, text) : 0) {}

  /// Nests under `parent`, whatever this thread has open.
  OBS_DETAIL_MUST_NAME OBS_DETAIL_INLINE Capture(Context parent, std::string_view name,
                                                 std::string_view text = {}) noexcept
      : token_(detail::recording() ? detail::enter_capture(&parent.origin_, name, text) : 0) {}

  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    if (!detail::compiled_in || token_ == 0) return;
    if (describe_) {
      detail::end_described_capture(token_, describe_, nullptr);
    } else {
      detail::leave(token_);
    }
  }

  /// Says what this run works on, in place of any text or function given earlier. The text is copied.
  void set_detail(std::string_view text) noexcept {
    if (!detail::compiled_in || token_ == 0) return;
    detail::set_detail(token_, text);
    describe_ = nullptr;
  }

  /// Has the detail come from `function()`, which gives any kind of string. It is called just after the run has ended,
  /// and only if the run is kept among the slowest. So what it refers to must be declared before this object.
  template <class Function>
  void describe(Function function) {
    if (!detail::compiled_in || token_ == 0) return;
    describe_ = [kept = std::move(function)]() mutable { return std::string(kept()); };
  }

  /// Ends the run and gives its tree, rooted at this phase. Empty if it has already ended or recording is off.
  Snapshot finish() noexcept {
    if (!detail::compiled_in || token_ == 0) return {};
    if (!describe_) return detail::finish_capture(std::exchange(token_, 0));
    Snapshot run;
    detail::end_described_capture(std::exchange(token_, 0), describe_, &run);
    return run;
  }

 private:
  detail::Token token_;
  std::function<std::string()> describe_;
};

}  // namespace observatory
