// Work that is measured in the thread's own CPU time, so that a busy machine changes no figure.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

inline std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

inline std::chrono::nanoseconds thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

/// Nearly all of it is spent in the caller's own code.
[[gnu::always_inline]] inline void compute_for(std::chrono::nanoseconds length) {
  const std::chrono::nanoseconds end = thread_cpu_time() + length;
  const int steps = length < std::chrono::milliseconds(1) ? 1'000 : 300'000;
  // Each read of the CPU clock lets the scheduler preempt the thread between two ticks. On a crowded core, a thread
  // that reads it all the time misses the ticks that bring its samples. So wall time paces the reads.
  for (auto left = length; left.count() > 0; left = end - thread_cpu_time()) {
    const std::chrono::nanoseconds next_read = read_clock(CLOCK_MONOTONIC) + left;
    while (read_clock(CLOCK_MONOTONIC) < next_read) {
      for (int i = 0; i < steps; ++i) asm volatile("");
    }
  }
}
