#include "record/signal_handlers.h"

#include <observatory/detail/recording.h>
#include <pthread.h>
#include <unwind.h>

#include <csignal>
#include <cstdint>
#include <cstring>
#include <utility>

#include "record/suppress_recording.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

constexpr int max_frames_searched = 64;

// The signal mask that this thread last had outside a handler.
OBS_DETAIL_TLS std::uint64_t ordinary_mask = 0;
OBS_DETAIL_TLS bool is_known_outside = false;

std::uint64_t current_mask() noexcept {
  sigset_t blocked{};
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  std::uint64_t mask = 0;
  std::memcpy(&mask, &blocked, sizeof mask);
  return mask;
}

bool stack_has_signal_frame() noexcept {
  struct Search {
    int frames_left = max_frames_searched;
    int interrupted = 0;
  } search;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* state) {
        auto& so_far = *static_cast<Search*>(state);
        _Unwind_GetIPInfo(frame, &so_far.interrupted);
        return so_far.interrupted != 0 || --so_far.frames_left == 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &search);
  return search.interrupted != 0;
}

}  // namespace

OutsideSignalHandlers::OutsideSignalHandlers() noexcept : outer_(std::exchange(is_known_outside, true)) {}
OutsideSignalHandlers::~OutsideSignalHandlers() { is_known_outside = outer_; }

void OutsideSignalHandlers::forget() noexcept { is_known_outside = false; }

// A handler runs with its own signal blocked, so a thread that blocks none is spared the unwinding.
bool in_signal_handler() noexcept {
  if (is_known_outside) return false;
  const SuppressRecording suppress;
  const std::uint64_t mask = current_mask();
  // The unwinder may allocate, and a host that records in its allocator then asks again.
  const OutsideSignalHandlers no_second_search;
  const bool in_handler = mask != 0 && stack_has_signal_frame();
  if (!in_handler) ordinary_mask = mask;
  return in_handler;
}

bool probably_in_signal_handler() noexcept { return current_mask() != ordinary_mask && in_signal_handler(); }

bool may_allocate_for(std::string_view what) noexcept {
  if (!in_signal_handler()) return true;
  record_problem(ProblemKind::signal_handler, what);
  return false;
}

}  // namespace observatory::detail
