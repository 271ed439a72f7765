// Finds a thread's waits. A stretch is the time between two transitions, and any wait lies within one. So a transition
// that ends a stretch long enough for a wait compares the CPU clock with the wall's.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "features/cpu_split/off_cpu_meter.h"
#include "recorder/feature.h"
#include "recorder/profiling_switch.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

inline constinit ProfilingSwitch cpu_switch;

/// Whether the kernel counts a thread's sleeps, without which a wait is neither blocked nor preempted.
inline constinit std::atomic<bool> kernel_counts_sleeps{false};

/// The waits of a shorter stretch may be estimated from others.
inline constexpr std::uint64_t always_measured_stretch_ns = 25'000'000;

/// Starts, pauses or resumes the meter of any thread, which may be in the middle of a wait. Under the settings lock.
void apply_cpu_switch(const ThreadState& thread, OffCpuMeter& meter) noexcept;

/// Has the thread's next transition use a meter that another thread started during its wait. Threads: the owner.
void adopt_off_cpu_meter(ThreadState& thread, const OffCpuMeter& meter) noexcept;

/// Starts or stops it, as the settings ask. Threads: the owner.
void follow_cpu_switch(ThreadState& thread, OffCpuMeter& meter) noexcept;

/// As Feature::split_call(). Threads: the owner.
CallSplit split_of_innermost_call(const ThreadState& thread, const OffCpuMeter& meter, Stamp now) noexcept;

/// The waits of the stretch that began at `since`. Nothing if that is over, or its clock cannot be read. Threads: any.
std::optional<OffCpuTime> running_off_cpu_time(const ThreadState& thread, const OffCpuMeter& meter,
                                               Stamp since) noexcept;

}  // namespace observatory::detail
