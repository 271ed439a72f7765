#include "platform/timed_lock.h"

#include <pthread.h>

namespace observatory::detail {

// In several waits, so that a step of the clock or a pause of the whole process uses up only one.
bool lock_within(std::mutex& lock, std::chrono::milliseconds patience) noexcept {
  constexpr std::chrono::milliseconds one_wait{50};
  for (; patience.count() > 0; patience -= one_wait) {
    const std::chrono::nanoseconds until = (std::chrono::system_clock::now() + one_wait).time_since_epoch();
    const timespec deadline{until.count() / 1'000'000'000, until.count() % 1'000'000'000};
    if (pthread_mutex_timedlock(lock.native_handle(), &deadline) == 0) return true;
  }
  return false;
}

}  // namespace observatory::detail
