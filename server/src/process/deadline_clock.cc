#include "process/deadline_clock.h"

#include <atomic>
#include <thread>

namespace observatory::server_detail::deadline_clock {
namespace {

constinit std::atomic<Source*> installed_source{nullptr};

}  // namespace

void set_source(Source* source) noexcept { installed_source = source; }

Instant now() noexcept {
  const Source* source = installed_source;
  return source != nullptr ? source->now() : std::chrono::steady_clock::now();
}

void sleep_for(std::chrono::nanoseconds duration) noexcept {
  if (Source* source = installed_source) return source->sleep_for(duration);
  std::this_thread::sleep_for(duration);
}

}  // namespace observatory::server_detail::deadline_clock
