// A ring that any thread appends to and any thread reads, and in which none ever waits for another.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "base/utf8.h"
#include "recorder/box/notes.h"
#include "recorder/cell.h"
#include "recorder/registry/metric_table.h"

namespace observatory::detail {

/// One place in a ring, under a sequence lock that its writers take turns at. All zeros is an unused one.
class RingSlot {
 public:
  using Words = std::array<std::uint64_t, 4>;

  struct State {
    std::uint64_t busy : 1;
    std::uint64_t is_entry : 1;  ///< If not, it holds part of the text of an entry before it.
    std::uint64_t text_size : 9;
    std::uint64_t ticket : 53;  ///< Counts the slots written, from one. So a slot never has the same state twice.
  };

  struct Contents {
    State state;
    Words words;
  };

  /// Nothing while it is being written.
  [[nodiscard]] std::optional<Contents> read() const noexcept {
    const std::uint64_t before = state_.load(std::memory_order_acquire);  // Pairs with both writes in try_replace().
    const Contents contents{std::bit_cast<State>(before),
                            {words_[0].read(), words_[1].read(), words_[2].read(), words_[3].read()}};
    if (contents.state.busy != 0 || state_.load(std::memory_order_acquire) != before) return std::nullopt;
    return contents;
  }

  /// False if another writer has come since the slot was read as `old`.
  bool try_replace(State old, const Contents& fresh) noexcept {
    auto expected = std::bit_cast<std::uint64_t>(old);
    State busy = fresh.state;
    busy.busy = 1;
    if (!state_.compare_exchange_strong(expected, std::bit_cast<std::uint64_t>(busy))) return false;
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i].publish(fresh.words[i]);
    state_.store(std::bit_cast<std::uint64_t>(fresh.state), std::memory_order_release);
    return true;
  }

 private:
  std::atomic<std::uint64_t> state_;
  std::array<Sum, 4> words_;
};

/// `Entry` is four words, and has end_ns(). Each has a text, which takes the slots after it.
/// Threads: any, also in a signal handler.
template <class Entry>
class alignas(64) EntryRing {
 public:
  /// Room for a detail, and for a few words before it.
  using Text = std::array<char, max_name_bytes + sizeof(RingSlot::Words)>;

  static constexpr std::size_t slots_for(std::size_t text_size) noexcept {
    return 1 + (text_size + text_per_slot - 1) / text_per_slot;
  }

  /// Starts empty, on unused slots. Threads: only while no other uses the ring.
  void start(std::span<RingSlot> slots, std::int64_t now_ns) noexcept {
    slots_ = slots;
    usable_slots_ = box::holds(slots.data()) ? 0 : slots.size();
    next_ticket_ = 1;
    lost_until_ns_ = now_ns;
  }

  /// Its part of a black box's note, where slots and entries are as they are here.
  void describe(box::Fields& fields) const noexcept {
    fields.address(slots_.data()).word(slots_.size()).address(&usable_slots_).address(&lost_until_ns_);
  }

  void append(const Entry& entry, std::string_view text) noexcept {
    const std::size_t count = slots_for(text.size());
    for (int tries = 0; tries < max_write_attempts; ++tries) {
      if (try_append(next_ticket_.fetch_add(count, std::memory_order_relaxed), entry, text)) return;
    }
    note_loss(entry);
  }

  [[nodiscard]] std::uint64_t eighths_written() const noexcept { return next_ticket() * 8 / slots_.size(); }

  /// Calls `take(ticket, entry, text)` for each entry that `wanted` accepts, in no order. It has met every one that
  /// was appended before the call and that ended after the time which it gives.
  template <class Wanted, class Take>
  std::int64_t read(Wanted wanted, Take take) const {
    std::int64_t lost_ns = INT64_MIN;
    for (const RingSlot& slot : slots_.first(std::min<std::size_t>(next_ticket(), usable_slots_))) {
      const std::optional<RingSlot::Contents> found = slot.read();
      if (!found || found->state.is_entry == 0) continue;
      const auto entry = std::bit_cast<Entry>(found->words);
      if (!wanted(entry)) continue;
      Text text;
      if (read_text(found->state, text)) {
        take(std::uint64_t{found->state.ticket}, entry, std::string_view(text.data(), found->state.text_size));
      } else {
        lost_ns = std::max(lost_ns, entry.end_ns());
      }
    }
    return std::max(lost_ns, lost_until_ns_.load());
  }

 private:
  static constexpr std::size_t text_per_slot = sizeof(RingSlot::Words);
  // A slot is refused only if a writer was descheduled while the others went all the way round.
  static constexpr int max_write_attempts = 4;

  [[nodiscard]] std::uint64_t next_ticket() const noexcept { return next_ticket_.load(std::memory_order_relaxed); }
  [[nodiscard]] RingSlot& slot_of(std::uint64_t ticket) const noexcept { return slots_[ticket % slots_.size()]; }

  void note_loss(const Entry& entry) noexcept {
    std::int64_t known_ns = lost_until_ns_;
    while (known_ns < entry.end_ns() && !lost_until_ns_.compare_exchange_weak(known_ns, entry.end_ns())) {
    }
  }

  /// In a black box, a ring takes room on the disk as it first fills.
  void make_usable(std::size_t index) noexcept {
    constexpr std::size_t slots_per_step = 100;
    for (std::size_t usable = usable_slots_; usable <= index;) {
      const std::size_t more = std::min(slots_per_step, slots_.size() - usable);
      box::reserve(&slots_[usable], more * sizeof(RingSlot));
      if (usable_slots_.compare_exchange_strong(usable, usable + more)) usable += more;
    }
  }

  /// The loss of what was there is noted first, so a reader that misses it knows.
  bool try_write(const RingSlot::Contents& fresh) noexcept {
    const std::size_t index = fresh.state.ticket % slots_.size();
    make_usable(index);
    RingSlot& slot = slots_[index];
    const std::optional<RingSlot::Contents> old = slot.read();
    if (!old || old->state.ticket > fresh.state.ticket) return false;
    if (old->state.is_entry != 0) note_loss(std::bit_cast<Entry>(old->words));
    return slot.try_replace(old->state, fresh);
  }

  /// The entry comes last, so a reader that finds it finds its text too, unless that has been overwritten.
  bool try_append(std::uint64_t ticket, const Entry& entry, std::string_view text) noexcept {
    for (std::size_t at = 0; at < text.size(); at += text_per_slot) {
      RingSlot::Contents part{{0, 0, 0, ticket + 1 + at / text_per_slot}, {}};
      std::memcpy(part.words.data(), &text[at], std::min(text_per_slot, text.size() - at));
      if (!try_write(part)) return false;
    }
    return try_write({{0, 1, text.size(), ticket}, std::bit_cast<RingSlot::Words>(entry)});
  }

  bool read_text(RingSlot::State entry, Text& text) const noexcept {
    for (std::size_t at = 0; at < entry.text_size; at += text_per_slot) {
      const std::uint64_t ticket = entry.ticket + 1 + at / text_per_slot;
      const std::optional<RingSlot::Contents> part = slot_of(ticket).read();
      if (!part || part->state.ticket != ticket) return false;
      std::memcpy(&text[at], part->words.data(), text_per_slot);
    }
    return true;
  }

  std::span<RingSlot> slots_;
  std::atomic<std::size_t> usable_slots_{0};
  std::atomic<std::uint64_t> next_ticket_{1};
  std::atomic<std::int64_t> lost_until_ns_{0};
};

}  // namespace observatory::detail
