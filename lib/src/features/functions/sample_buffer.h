#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "platform/profiler.h"
#include "recorder/registry/paths.h"

namespace observatory::detail {

struct FunctionSample {
  const Path* path;
  std::uint64_t cpu_ns;
  SampledStack stack;
};

/// Samples on their way from the signal handler to the function trees. It fills from the front after each take_all(),
/// so it touches little memory. Threads: add() anywhere, also in a signal handler; take_all() on one at a time.
class SampleBuffer {
 public:
  /// Has `fill` write one sample, unless there is no room.
  template <class Fill>
  void add(Fill fill) noexcept {
    for (std::size_t next = next_++; next < slots_.size(); next = next_++) {
      Slot& slot = slots_[next];
      State expected = State::free;
      if (!slot.state.compare_exchange_strong(expected, State::being_written)) continue;
      for (std::size_t used = used_; used <= next && !used_.compare_exchange_weak(used, next + 1);) {
      }
      fill(slot.sample);
      slot.state = State::full;
      return;
    }
  }

  template <class Take>
  void take_all(Take take) {
    next_ = 0;
    for (Slot& slot : used_slots()) {
      if (slot.state != State::full) continue;
      const FunctionSample sample = slot.sample;
      slot.state = State::free;
      take(sample);
    }
  }

  [[nodiscard]] bool is_empty() noexcept {
    return std::ranges::all_of(used_slots(), [](const Slot& slot) { return slot.state != State::full; });
  }

  /// For the child of a fork(), which has one thread.
  void clear() noexcept {
    for (Slot& slot : used_slots()) slot.state = State::free;
    next_ = 0;
  }

 private:
  enum class State { free, being_written, full };

  struct Slot {
    std::atomic<State> state;
    FunctionSample sample;
  };

  std::span<Slot> used_slots() noexcept { return {slots_.data(), used_}; }

  std::atomic<std::size_t> next_;
  std::atomic<std::size_t> used_;
  std::array<Slot, 4096> slots_;  // A tenth of a second's worth on 400 cores.
};

/// Made when functions are first sampled, and never freed.
inline constinit std::atomic<SampleBuffer*> sample_buffer{nullptr};

}  // namespace observatory::detail
