// Each way to wait, under callers of known names. waiters.cc is compiled once for each way to lay out frames.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <span>

/// What the waiters wait for. The test holds both locks.
struct Obstacles {
  std::mutex mutex;
  std::shared_mutex shared;
  std::mutex guard;
  std::condition_variable never;
  std::array<int, 2> empty_pipe{};
  std::array<int, 2> full_pipe{};
  /// How many have come out of their waits, which none should.
  std::atomic<int> woken = 0;
};

struct Waiter {
  const char* function;
  const char* kind;
  const char* on;
  void (*wait)(Obstacles&);
};

struct Waiters {
  std::span<const Waiter> all;
  /// Opens the phase, and calls the waiter through middle(). It never returns.
  void (*outer)(const Waiter&, Obstacles&);
};

extern const Waiters unoptimized_waiters, optimized_waiters, framed_waiters;
