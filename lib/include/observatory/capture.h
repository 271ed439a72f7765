// Captures: phases that also keep the tree of their own run.
#pragma once

#include <observatory/phase.h>
#include <observatory/snapshot.h>

#include <string_view>
#include <utility>

namespace observatory {

namespace detail {
OBS_DETAIL_API Token enter_capture(const std::uint32_t* path, std::string_view name, std::string_view text) noexcept;
OBS_DETAIL_API Snapshot finish_capture(Token token) noexcept;
}  // namespace detail

/// A phase that also records what happens inside this one run on this thread. The slowest runs of each name are
/// kept in Snapshot::slowest, whether or not finish() is called.
/// Threads: the one that made it, or the one that runs its Task.
class Capture {
 public:
  /// `text` says what this run works on, such as a file or a query. Both strings are copied.
  OBS_DETAIL_MUST_NAME explicit Capture(std::string_view name, std::string_view text = {}) noexcept
      : token_(detail::recording() ? detail::enter_capture(nullptr, name, text) : 0) {}

  /// Nests under `parent`, whatever this thread has open.
  OBS_DETAIL_MUST_NAME Capture(Context parent, std::string_view name, std::string_view text = {}) noexcept
      : token_(detail::recording() ? detail::enter_capture(&parent.path_, name, text) : 0) {}

  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    if (detail::compiled_in && token_ != 0) detail::leave(token_);
  }

  /// Ends the run and gives its tree, rooted at this phase. Empty if it has already ended or recording is off.
  Snapshot finish() noexcept {
    if (!detail::compiled_in || token_ == 0) return {};
    return detail::finish_capture(std::exchange(token_, 0));
  }

 private:
  detail::Token token_;
};

}  // namespace observatory
