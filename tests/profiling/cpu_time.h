// Work that is measured in the thread's own CPU time, so that a busy machine changes no figure.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

inline std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Nearly all of it is spent in the caller's own code.
[[gnu::always_inline]] inline void compute_for(std::chrono::nanoseconds length) {
  const std::chrono::nanoseconds end = thread_cpu_time() + length;
  const int steps = length < std::chrono::milliseconds(1) ? 1'000 : 300'000;
  while (thread_cpu_time() < end) {
    for (int i = 0; i < steps; ++i) asm volatile("");
  }
}
