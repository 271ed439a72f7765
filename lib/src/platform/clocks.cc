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

// Linux names a thread's clocks by its id, zero for the caller's, and by what they count.
enum class Counts : std::uint32_t { all_ticks = 4, user_ticks = 5, exact_time = 6 };

clockid_t thread_clock_id(std::uint64_t thread, Counts counts) noexcept {
  return static_cast<clockid_t>(~thread << 3 | static_cast<std::uint32_t>(counts));
}

}  // namespace

std::int64_t monotonic_ns() noexcept { return read_clock_ns(CLOCK_MONOTONIC).value_or(0); }
std::int64_t unix_ns() noexcept { return read_clock_ns(CLOCK_REALTIME).value_or(0); }

CpuClock own_cpu_clock() noexcept {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  return CpuClock{clock};
}

CpuClock cpu_clock_of(std::uint64_t thread) noexcept { return CpuClock{thread_clock_id(thread, Counts::exact_time)}; }

TickedTime read_own_ticked_time() noexcept {
  const std::int64_t all_ns = read_clock_ns(thread_clock_id(0, Counts::all_ticks)).value_or(0);
  const std::int64_t user_ns = read_clock_ns(thread_clock_id(0, Counts::user_ticks)).value_or(0);
  return {user_ns, all_ns - user_ns};
}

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
