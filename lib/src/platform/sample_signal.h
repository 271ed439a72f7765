// The signal that samples stacks, and the two sources that send it to a thread while that computes. Neither interrupts
// a system call. Threads: any, but one at a time changes the handler.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstdint>
#include <optional>

namespace observatory::detail {

struct Interruption {
  const ucontext_t& registers;
  /// How many of a timer's periods have passed since its last signal. Zero for the signal of a perf event.
  std::uint64_t timer_periods;
  /// The thread blocks the signal, and a call such as ppoll() has let it through.
  bool was_blocked;
};

/// Runs in the signal's handler.
using SampleHandler = void (*)(const Interruption& interruption) noexcept;

/// Takes SIGURG, or SIGWINCH if the host has that, and says whether it could. `rehearse` is called first, with the
/// registers of this thread.
bool take_sample_signal(SampleHandler handler, void (*rehearse)(const ucontext_t& here) noexcept) noexcept;

/// False once the host has replaced the handler or reset it.
bool has_sample_signal() noexcept;

/// Whether samples come by this signal now. Safe in a signal handler, like the next two.
bool samples_with(int signal) noexcept;

/// Whether one of the two sources sent it.
bool is_sample(const siginfo_t& info) noexcept;

/// The calling thread's. A pending signal of that number that is no sample becomes this thread's.
void drop_pending_samples() noexcept;

/// Puts back what was there, unless the host has changed it.
void leave_sample_signal() noexcept;

/// Whether the thread blocks the signal, or would get it from the sigwait() that it is in.
bool blocks_sample_signal(std::uint64_t thread) noexcept;

/// The time between two of the kernel's ticks.
std::int64_t kernel_tick_ns() noexcept;

/// A timer on a thread's CPU clock. It fires only at a tick, and so can keep step with a loop. A period that ends in
/// the kernel gives a signal on the way back. Nothing if there is none to be had.
std::optional<int> create_sample_timer(std::uint64_t thread) noexcept;
void set_sample_timer(int timer, std::int64_t first_ns, std::int64_t period_ns) noexcept;
void delete_sample_timer(int timer) noexcept;

/// A perf event on a thread's CPU time. It fires on time, but a period that ends in the kernel gives no signal. It
/// holds no descriptor, and a child of fork() does not have it. Null where it is forbidden. It can take tens of
/// milliseconds.
void* open_sample_event(std::uint64_t thread, std::int64_t period_ns) noexcept;
void close_sample_event(void* event) noexcept;

}  // namespace observatory::detail
