#include "recorder/signal_handlers.h"

#include <observatory/detail/recording.h>

#include <cstdint>

#include "platform/signal_frames.h"
#include "recorder/registry/problems.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {
namespace {

// The signal mask that this thread last had outside a handler.
OBS_DETAIL_TLS std::uint64_t ordinary_mask = 0;

}  // namespace

// A handler runs with its own signal blocked, so a thread that blocks none is spared the unwinding.
bool in_signal_handler() noexcept {
  const SuppressRecording suppress;
  const std::uint64_t mask = blocked_signals();
  const bool in_handler = mask != 0 && stack_has_signal_frame();
  if (!in_handler) ordinary_mask = mask;
  return in_handler;
}

bool probably_in_signal_handler() noexcept { return blocked_signals() != ordinary_mask && in_signal_handler(); }

bool may_allocate_for(std::string_view what) noexcept {
  if (!in_signal_handler()) return true;
  record_problem(ProblemKind::signal_handler, what);
  return false;
}

}  // namespace observatory::detail
