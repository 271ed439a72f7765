#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "recorder/registry/names.h"

namespace observatory::detail {

/// Spares a thread the hash of a run-time name, which mostly comes from the same address each time.
/// Threads: the owner, also in a signal handler.
class RecentNames {
 public:
  /// Null unless find() has had this text at about this address lately.
  [[nodiscard, gnu::always_inline]] Name* find_recent(std::string_view text) const noexcept {
    Name* name = slots_[index_of(text)].load(std::memory_order_relaxed);
    return name != nullptr && is_same_text(name->text, text) ? name : nullptr;
  }

  /// As find_name().
  Name* find(std::string_view text) noexcept {
    if (Name* recent = find_recent(text)) return recent;
    Name* name = find_name(text);
    slots_[index_of(text)].store(name, std::memory_order_relaxed);
    return name;
  }

 private:
  [[nodiscard, gnu::always_inline]] std::size_t index_of(std::string_view text) const noexcept {
    const auto address = reinterpret_cast<std::uintptr_t>(text.data());
    return (address ^ address / slots_.size() ^ text.size()) % slots_.size();
  }

  /// A call of memcmp() would have the fast paths save their registers.
  [[gnu::always_inline]] static bool is_same_text(std::string_view known, std::string_view text) noexcept {
    const std::size_t size = text.size();
    if (known.size() != size) return false;
    const auto same_at = [&](std::size_t at, std::size_t bytes) {
      return std::memcmp(&known[at], &text[at], bytes) == 0;
    };
    if (size < 4) return size == 0 || (same_at(0, 1) && same_at(size / 2, 1) && same_at(size - 1, 1));
    if (size < 8) return same_at(0, 4) && same_at(size - 4, 4);
    for (std::size_t at = 0; at + 8 < size; at += 8) {
      if (!same_at(at, 8)) return false;
    }
    return same_at(size - 8, 8);
  }

  std::array<std::atomic<Name*>, 32> slots_{};
};

}  // namespace observatory::detail
