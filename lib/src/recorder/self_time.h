#pragma once

#include <cstdint>

#include "recorder/cell.h"
#include "recorder/clock/stamp.h"

namespace observatory::detail {

/// A phase's self time in half nanoseconds. The owner subtracts the current stamp when the phase becomes the innermost
/// one and adds it when it stops being that. Stamps are odd, so the word is odd just while the phase runs, and a reader
/// then adds its own stamp. One load tells all, so there is no lock or sequence number to keep.
/// Threads: the owner, but for read().
class SelfTime {
 public:
  struct Reading {
    [[nodiscard]] bool running() const noexcept { return word % 2 == 1; }
    /// The self time if the phase stops at `now`, or has stopped. Zero if `now` is before its start.
    [[nodiscard]] std::uint64_t ns_until(Stamp now) const noexcept {
      const std::uint64_t stopped = running() ? word + now.bits : word;
      return static_cast<std::int64_t>(stopped) > 0 ? HalfNs{stopped}.ns() : 0;
    }
    bool operator==(const Reading& other) const noexcept = default;

    std::uint64_t word;
  };

  [[gnu::always_inline]] void start(Stamp now) noexcept { word_.subtract(now.bits); }
  [[gnu::always_inline]] void stop(Stamp now) noexcept { word_.add(now.bits); }
  void clear() noexcept { word_.set(0); }

  [[nodiscard]] Reading read() const noexcept { return {word_.read()}; }

 private:
  Sum word_;
};

}  // namespace observatory::detail
