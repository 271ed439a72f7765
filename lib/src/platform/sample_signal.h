// The signal that samples stacks, and the timers that send it. A timer runs on its thread's CPU clock, and so signals
// that thread only while it computes. Threads: any, but one at a time changes the handler.
#pragma once

#include <ucontext.h>

#include <cstdint>
#include <optional>

#include "platform/clocks.h"

namespace observatory::detail {

/// Runs in the signal's handler. `periods` is how many of the timer's have passed since its last call.
using SampleHandler = void (*)(const ucontext_t& interrupted, std::uint64_t periods) noexcept;

enum class SignalOwner { nobody, library, host };
SignalOwner sample_signal_owner() noexcept;

/// Says whether it is installed. `rehearse` is called first, with the registers of this thread.
bool handle_sample_signal(SampleHandler handler, void (*rehearse)(const ucontext_t& here) noexcept) noexcept;

/// Takes the handler away, unless the host has.
void leave_sample_signal() noexcept;

bool blocks_sample_signal(std::uint64_t thread) noexcept;

/// Whether, since the last call, a timer has been stopped because its thread began to block the signal.
bool has_stopped_a_blocked_timer() noexcept;

/// Sets `timer`, and says whether all is well. A thread that has just ended gets none. `random` spreads the first
/// signal over a period.
bool create_sample_timer(std::uint64_t thread, CpuClock clock, long period_ns, std::uint64_t random,
                         std::optional<int>& timer) noexcept;

void delete_sample_timer(std::optional<int>& timer) noexcept;

}  // namespace observatory::detail
