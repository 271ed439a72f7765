// Label values as 64-bit words, which hash and compare without a lock.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace observatory::detail {

/// The words of one slot's label values. Never freed and rewritten in place, so a look-up that races with a
/// rewrite reads valid memory and then fails its check of the slot's key.
struct PackedLabels {
  std::vector<std::atomic<std::uint64_t>> words;
  PackedLabels* previous;
};

template <class Word>
std::uint64_t load_bytes(const char* bytes) noexcept {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Calls `take` with the words of `text`. No list of texts gives words that start with those of another as long.
template <class Take>
[[gnu::always_inline]] inline void for_each_word(std::string_view text, Take take) noexcept {
  const char* bytes = text.data();
  const std::size_t size = text.size();
  // Short texts are read by overlapping loads and share one word with their length, in the top byte.
  if (size == 0) return take(std::uint64_t{0});
  if (size < 4) {
    return take(std::uint64_t{size} << 56 | load_bytes<std::uint8_t>(bytes) << 16 |
                load_bytes<std::uint8_t>(bytes + size / 2) << 8 | load_bytes<std::uint8_t>(bytes + size - 1));
  }
  if (size < 8) {
    const auto head = load_bytes<std::uint16_t>(bytes) | load_bytes<std::uint8_t>(bytes + 2) << 16;
    return take(std::uint64_t{size} << 56 | head << 32 | load_bytes<std::uint32_t>(bytes + size - 4));
  }
  take(std::uint64_t{8} << 56 | size);
  for (std::size_t at = 0; at + 8 < size; at += 8) take(load_bytes<std::uint64_t>(bytes + at));
  take(load_bytes<std::uint64_t>(bytes + size - 8));
}

}  // namespace observatory::detail
