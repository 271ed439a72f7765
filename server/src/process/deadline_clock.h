// The time that the server's deadlines and waits follow. It is not the recorder's clock: a host's ManualClock must
// not stop the server.
#pragma once

#include <observatory/detail/config.h>

#include <chrono>

namespace observatory::server_detail {

using Instant = std::chrono::steady_clock::time_point;

namespace deadline_clock {

/// A test's stand-in for the steady clock. Threads: any.
class Source {
 public:
  virtual ~Source() = default;
  [[nodiscard]] virtual Instant now() const noexcept = 0;
  virtual void sleep_for(std::chrono::nanoseconds duration) noexcept = 0;
};

/// `source` must outlive every server that runs meanwhile. Null restores the steady clock.
OBS_DETAIL_API void set_source(Source* source) noexcept;

Instant now() noexcept;
void sleep_for(std::chrono::nanoseconds duration) noexcept;

}  // namespace deadline_clock
}  // namespace observatory::server_detail
