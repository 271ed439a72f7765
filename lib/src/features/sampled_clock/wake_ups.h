#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace observatory::detail {

/// Tells the sampler which threads have acted on a request, so that it need not look at those that have not.
/// Threads share slots by serial, which can only cost the sampler a needless look.
/// Threads: any may post, also in a signal handler; one at a time takes.
class WakeUps {
 public:
  static constexpr int slot_bits = 12;

  void post(std::uint64_t serial) noexcept {
    words_[serial / word_bits % words_.size()].fetch_or(std::uint64_t{1} << serial % word_bits);
  }

  /// Calls `visit(slot)` for each slot with a post since the last call. A slot is the low bits of a serial.
  template <class Visit>
  void take(Visit visit) noexcept {
    for (std::uint64_t i = 0; i < words_.size(); ++i) {
      if (words_[i].load(std::memory_order_relaxed) == 0) continue;
      for (std::uint64_t bits = words_[i].exchange(0); bits != 0; bits &= bits - 1) {
        visit(i * word_bits + static_cast<std::uint64_t>(std::countr_zero(bits)));
      }
    }
  }

 private:
  static constexpr std::uint64_t word_bits = 64;

  std::array<std::atomic<std::uint64_t>, (1U << slot_bits) / word_bits> words_{};
};

inline constinit WakeUps wake_ups;

}  // namespace observatory::detail
