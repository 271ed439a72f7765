#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "platform/pages.h"

namespace observatory::detail {

/// Samples on their way to be named. It fills from the front after each take_all(), so it touches little memory.
/// Threads: add() anywhere, also in a signal handler; take_all() on one at a time.
template <class Sample, std::size_t capacity = 4096>
class SampleBuffer {
 public:
  /// An empty one that is never freed, and takes no memory until it is used. Null if the system has no room.
  static SampleBuffer* make() noexcept { return static_cast<SampleBuffer*>(map_pages(sizeof(SampleBuffer))); }

  /// Has `fill` write one sample, and says whether there was room.
  template <class Fill>
  bool add(Fill fill) noexcept {
    for (std::size_t next = next_++; next < slots_.size(); next = next_++) {
      Slot& slot = slots_[next];
      State expected = State::free;
      if (!slot.state.compare_exchange_strong(expected, State::being_written)) continue;
      for (std::size_t used = used_; used <= next && !used_.compare_exchange_weak(used, next + 1);) {
      }
      fill(slot.sample);
      slot.state = State::full;
      return true;
    }
    return false;
  }

  template <class Take>
  void take_all(Take take) {
    next_ = 0;
    for (Slot& slot : used_slots()) {
      if (slot.state != State::full) continue;
      const Sample sample = slot.sample;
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
    Sample sample;
  };

  std::span<Slot> used_slots() noexcept { return {slots_.data(), used_}; }

  std::atomic<std::size_t> next_;
  std::atomic<std::size_t> used_;
  std::array<Slot, capacity> slots_;
};

}  // namespace observatory::detail
