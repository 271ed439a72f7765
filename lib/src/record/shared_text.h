#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/utf8.h"
#include "record/cell.h"

namespace observatory::detail {

/// A detail text under a sequence lock. Threads: set() on the owner only; read() anywhere.
class SharedText {
 public:
  using Buffer = std::array<char, max_name_bytes>;

  void set(std::string_view text) noexcept {
    version_.add(1);
    size_.publish(text.size());
    for (std::size_t at = 0; at < text.size(); at += 8) {
      std::uint64_t word = 0;
      if (at + 8 <= text.size()) {
        std::memcpy(&word, &text[at], 8);
      } else {
        std::memcpy(&word, &text[at], text.size() - at);
      }
      words_[at / 8].publish(word);
    }
    version_.publish(version_.get() + 1);
  }

  /// Empty if the owner is rewriting it all the while.
  std::string_view read(Buffer& buffer) const noexcept {
    for (int tries = 0; tries < max_read_attempts; ++tries) {
      const std::uint64_t version = version_.read();
      const std::size_t size = size_.read();
      for (std::size_t at = 0; at < size; at += 8) {
        const std::uint64_t word = words_[at / 8].read();
        std::memcpy(&buffer[at], &word, 8);
      }
      if (version % 2 == 0 && version_.get() == version) return {buffer.data(), size};
    }
    return {};
  }

 private:
  static constexpr int max_read_attempts = 100;

  Sum version_;  // Odd during a write.
  Cell<std::size_t> size_;
  std::array<Sum, max_name_bytes / 8> words_;
};

inline std::string text_of(const SharedText* text) {
  SharedText::Buffer buffer;
  return std::string(text == nullptr ? std::string_view() : text->read(buffer));
}

}  // namespace observatory::detail
