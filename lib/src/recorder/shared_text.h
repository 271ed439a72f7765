#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/short_text.h"
#include "base/utf8.h"
#include "recorder/cell.h"
#include "recorder/cell_memory.h"

namespace observatory::detail {

/// A detail text under a sequence lock. Few are ever read, so it is the reader that makes one valid UTF-8.
/// Threads: set() on the owner only; read() anywhere.
class SharedText : public InCellMemory {
 public:
  using Buffer = std::array<char, max_name_bytes>;

  [[gnu::always_inline]] void set(std::string_view raw) noexcept {
    const std::size_t size = std::min(raw.size(), sizeof words_);
    const std::uint64_t version =
        version_.get() | 1;  // It is odd already if a longjmp() left the last write unfinished.
    version_.set(version);
    size_.publish(size);
    for (std::size_t i = 0; i < size / 8; ++i) words_[i].publish(word_at(raw, i * 8));
    if (size % 8 != 0) {
      words_[size / 8].publish(size < 8 ? short_word(raw) : word_at(raw, size - 8) >> (64 - size % 8 * 8));
    }
    version_.publish(version + 1);
  }

  /// Empty if the owner is rewriting it all the while.
  std::string_view read(Buffer& buffer) const noexcept {
    std::array<char, sizeof words_> raw;
    for (int tries = 0; tries < max_read_attempts; ++tries) {
      const std::uint64_t version = version_.read();
      const std::size_t size = size_.read();
      for (std::size_t at = 0; at < size; at += 8) {
        const std::uint64_t word = words_[at / 8].read();
        std::memcpy(&raw[at], &word, 8);
      }
      if (version % 2 == 0 && version_.get() == version) return clean_into(buffer, {raw.data(), size});
    }
    return {};
  }

 private:
  static constexpr int max_read_attempts = 100;

  // A black box holds these as they are, so their order is part of its format.
  Sum version_;  // Odd during a write.
  Cell<std::size_t> size_;
  std::array<Sum, max_name_bytes / 8 + 1> words_;  // One more shows whether the limit cuts a character.
};

inline std::string text_of(const SharedText* text) {
  SharedText::Buffer buffer;
  return std::string(text == nullptr ? std::string_view() : text->read(buffer));
}

}  // namespace observatory::detail
