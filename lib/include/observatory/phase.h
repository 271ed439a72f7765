// Phases: named spans of a thread's time, nested into a tree. This header also has every macro.
#pragma once

#include <observatory/detail/recording.h>
#include <observatory/macros.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace observatory {

namespace detail {
OBS_DETAIL_API Origin current_origin() noexcept;
OBS_DETAIL_API Token innermost_token() noexcept;
OBS_DETAIL_API void unwind_to(Token token) noexcept;
}  // namespace detail

class Context;
class PhaseMark;
class OBS_DETAIL_SWITCHED_CLASS Phase;
class OBS_DETAIL_SWITCHED_CLASS Task;
class OBS_DETAIL_SWITCHED_CLASS Capture;
[[nodiscard]] OBS_DETAIL_SWITCHED inline Context current_context() noexcept;
[[nodiscard]] OBS_DETAIL_SWITCHED inline PhaseMark mark() noexcept;
OBS_DETAIL_SWITCHED inline void unwind_to(PhaseMark place) noexcept;

/// A path in the phase tree, to nest work under from elsewhere. A default one is the root.
/// Threads: copy it anywhere. It outlives its phase and its thread.
class Context {
 public:
  constexpr Context() noexcept = default;

 private:
  friend class Phase;
  friend class Task;
  friend class Capture;
  friend Context current_context() noexcept;

  alignas(8) detail::Origin origin_;
};

/// The path of this thread's innermost open phase.
[[nodiscard]] inline Context current_context() noexcept {
  Context context;
  if constexpr (detail::compiled_in) context.origin_ = detail::current_origin();
  return context;
}

/// One call of a phase whose name is known at run time. It ends with its scope, or earlier by end().
/// Threads: the one that made it, or the one that runs its Task.
class OBS_DETAIL_SWITCHED_CLASS Phase {
 public:
  /// Nests under this thread's innermost open phase. The name is copied.
  OBS_DETAIL_MUST_NAME OBS_DETAIL_INLINE explicit Phase(std::string_view name) noexcept
      : token_(detail::recording() ? detail::enter(name) : 0) {}

  /// Nests under `parent`, whatever this thread has open.
  OBS_DETAIL_MUST_NAME OBS_DETAIL_INLINE Phase(Context parent, std::string_view name) noexcept
      : token_(detail::recording() ? detail::enter_under(parent.origin_, name) : 0) {}

  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
  ~Phase() { end(); }

  /// Ends this call and any still open inside it. A second end does nothing.
  void end() noexcept {
    if (detail::compiled_in && token_ != 0) detail::leave(token_);
    token_ = 0;
  }

  /// Says what this call works on, such as a file. The trace has this text, as do memory peaks inside it.
  void set_detail(std::string_view text) const noexcept {
    if (detail::compiled_in && token_ != 0) detail::set_detail(token_, text);
  }

 private:
  detail::Token token_;
};

/// A place in this thread's stack of phases. Threads: the one that took it.
class PhaseMark {
 private:
  friend PhaseMark mark() noexcept;
  friend void unwind_to(PhaseMark place) noexcept;

  detail::Token token_ = 0;
};

/// Take one before setjmp().
[[nodiscard]] inline PhaseMark mark() noexcept {
  PhaseMark place;
  if constexpr (detail::compiled_in) place.token_ = detail::innermost_token();
  return place;
}

/// Ends the phases opened since `place`, whose destructors a longjmp() skipped.
inline void unwind_to(PhaseMark place) noexcept {
  if (detail::compiled_in && place.token_ != 0) detail::unwind_to(place.token_);
}

/// Charges bytes from the host's own allocator to this thread's open phases. Safe inside operator new, but outside
/// any lock of the global allocator's own: a first record allocates.
OBS_DETAIL_SWITCHED inline void record_allocation(std::size_t bytes) noexcept {
  if (detail::recording()) detail::record_allocation(bytes);
}

/// Lowers this thread's live bytes, from which peaks are taken. Safe inside operator delete.
OBS_DETAIL_SWITCHED inline void record_free(std::size_t bytes) noexcept {
  if (detail::compiled_in) detail::record_free(bytes);
}

}  // namespace observatory
