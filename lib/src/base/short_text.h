// Reads short texts as words. A call of memcmp() or memcpy() would have a fast path save its registers.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace observatory::detail {

static_assert(std::endian::native == std::endian::little);

template <class Word = std::uint64_t>
[[gnu::always_inline]] inline std::uint64_t word_at(std::string_view text, std::size_t at) noexcept {
  Word word = 0;
  std::memcpy(&word, text.data() + at, sizeof word);
  return word;
}

/// The first and the last bytes of a text, which may overlap. With its size, they are all of one of up to 16 bytes.
struct TextEnds {
  static constexpr std::size_t most_bytes = 16;

  [[gnu::always_inline]] static TextEnds of(std::string_view text) noexcept {
    const std::size_t size = text.size();
    if (size >= 8) return {word_at(text, 0), word_at(text, size - 8)};
    if (size >= 4) return {word_at<std::uint32_t>(text, 0), word_at<std::uint32_t>(text, size - 4)};
    if (size >= 2) return {word_at<std::uint16_t>(text, 0), word_at<std::uint16_t>(text, size - 2)};
    return {size == 0 ? 0 : word_at<std::uint8_t>(text, 0), 0};
  }

  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

/// A text of fewer than eight bytes, followed by zeros.
[[gnu::always_inline]] inline std::uint64_t short_word(std::string_view text) noexcept {
  const TextEnds ends = TextEnds::of(text);
  return ends.first | ends.last << (text.size() % (text.size() >= 4 ? 4 : 2) * 8);
}

}  // namespace observatory::detail
