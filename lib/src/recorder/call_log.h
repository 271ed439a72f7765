// What a thread has done inside its open Captures. Most runs are neither kept nor asked for, so nothing is built from
// the log until one is, or until the log is full.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "recorder/frame.h"

namespace observatory::detail {

/// Each event is one word and then the words in its comment. The two usual ones save that first word: a call starts
/// with its Node's address, a multiple of eight, and its stamp; and ends with its stamp alone, which is odd.
enum class LogEvent : std::uint64_t {
  leave = 2,              ///< Stamp, duration in ns, own detail or null. For a call that took the general path.
  leave_over_budget = 4,  ///< The same.
  drop = 6,               ///< Stamp, own detail or null. The innermost phase goes away unfinished, with its Task.
  wait = 10,              ///< Ns. The innermost phase has just come back with its Task.
  count = 12,             ///< Series key, amount.
  allocate = 14,          ///< Bytes.
  peak = 18,              ///< Peak above the start, absolute Peak, innermost detail or null.
  restart = 20,           ///< Stamp. All but the open phases is forgotten, in the child of a fork().
  change_clock = 22,      ///< The thread's timeline follows another source from here on.
  off_cpu = 26,           ///< Ns blocked, preempted and unexplained, in the innermost phase.
};

/// Threads: the owner.
class CallLog {
 public:
  using Word = std::uint64_t;

  [[nodiscard]] bool is_allocated() const noexcept { return words_ != nullptr; }
  void allocate() {
    words_ = std::make_unique_for_overwrite<Word[]>(usual_words + spare_words);  // NOLINT(modernize-avoid-c-arrays)
    next_ = words_.get();
  }

  /// Has it take events. It is empty until then.
  [[gnu::always_inline]] void start(Frame* last_frame) noexcept {
    limit_ = words_.get() + usual_words;
    frame_limit = last_frame;
  }
  [[gnu::always_inline]] void stop() noexcept {
    limit_ = nullptr;
    frame_limit = nullptr;
    clear();
  }
  [[gnu::always_inline]] void clear() noexcept {
    next_ = words_.get();
    refers_to_details = false;
  }

  /// For one event. Never while no Capture is open.
  [[nodiscard, gnu::always_inline]] bool has_room() const noexcept {
    return reinterpret_cast<std::uintptr_t>(next_) < reinterpret_cast<std::uintptr_t>(limit_);
  }
  /// For an event that cannot be refused where the log cannot be emptied.
  [[nodiscard]] bool has_spare_room() const noexcept { return next_ + longest_event <= limit_ + spare_words; }

  template <class... Values>
  [[gnu::always_inline]] void append(Values... values) noexcept {
    static_assert(sizeof...(values) <= longest_event);
    Word* next = next_;
    ((*next++ = std::bit_cast<Word>(values)), ...);
    next_ = next;
  }

  [[nodiscard]] const Word* end() const noexcept { return next_; }

  /// As ThreadCells::fast_limit, for the fast path that logs. Null while no Capture is open.
  Frame* frame_limit = nullptr;
  bool refers_to_details = false;  ///< So none may be rewritten until the log has been read.

 private:
  static constexpr std::size_t usual_words = 1792;
  static constexpr std::size_t spare_words = 256;
  static constexpr std::size_t longest_event = 4;

  Word* next_ = nullptr;
  Word* limit_ = nullptr;
  std::unique_ptr<Word[]> words_;  // NOLINT(modernize-avoid-c-arrays): a vector would write, and so take, all of it.
};

}  // namespace observatory::detail
