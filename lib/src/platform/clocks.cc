#include "platform/clocks.h"

#include <pthread.h>

#include <array>
#include <cstdio>
#include <ctime>

namespace observatory::detail {
namespace {

std::optional<std::int64_t> read_clock_ns(clockid_t clock) noexcept {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

std::int64_t monotonic_ns() noexcept { return read_clock_ns(CLOCK_MONOTONIC).value_or(0); }
std::int64_t unix_ns() noexcept { return read_clock_ns(CLOCK_REALTIME).value_or(0); }

CpuClock own_cpu_clock() noexcept {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  return CpuClock{clock};
}

// The kernel's encoding, in which 6 stands for one thread's scheduled time.
CpuClock cpu_clock_of(std::uint64_t thread) noexcept { return CpuClock{static_cast<std::int32_t>(~thread << 3U | 6U)}; }

std::optional<std::int64_t> read_cpu_ns(CpuClock clock) noexcept {
  return read_clock_ns(static_cast<clockid_t>(clock));
}

std::string utc_text(std::int64_t unix_ms) {
  const time_t seconds = unix_ms / 1000;
  tm parts{};
  if (unix_ms < 0 || gmtime_r(&seconds, &parts) == nullptr) return "an unknown time";
  std::array<char, 96> text{};
  std::snprintf(text.data(), text.size(), "%d-%02d-%02d %02d:%02d:%02d.%03d UTC", parts.tm_year + 1900,
                parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                static_cast<int>(unix_ms % 1000));
  return text.data();
}

}  // namespace observatory::detail
