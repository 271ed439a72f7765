#pragma once

#include <chrono>
#include <mutex>

namespace observatory::detail {

/// Says whether it got the lock in about that time. Threads: any, also in a signal handler.
bool lock_within(std::mutex& lock, std::chrono::milliseconds patience) noexcept;

}  // namespace observatory::detail
