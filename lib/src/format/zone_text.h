#pragma once

#include <observatory/zone.h>

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <string_view>

namespace observatory::detail {

/// One string under construction, which a zone takes over without a copy and without a charge to any phase.
/// Appending throws std::bad_alloc when memory runs out. Threads: one.
class ZoneText {
 public:
  ZoneText() noexcept = default;
  ZoneText(const ZoneText&) = delete;
  ZoneText& operator=(const ZoneText&) = delete;
  ~ZoneText();

  ZoneText& operator<<(std::string_view text) {
    if (!text.empty()) std::memcpy(extend(text.size()), text.data(), text.size());
    return *this;
  }

  ZoneText& operator<<(char character) {
    *extend(1) = character;
    return *this;
  }

  template <std::integral Integer>
  ZoneText& operator<<(Integer number) {
    constexpr std::size_t most_digits = 20;
    char* first = extend(most_digits);
    next_ = std::to_chars(first, first + most_digits, number).ptr;
    return *this;
  }

  /// Appends several short parts, for the price of one.
  template <class... Parts>
  void append(Parts... parts) {
    char* next = extend((size_of(parts) + ...));
    ((next = put(next, parts)), ...);
  }

  void repeat(char character, std::size_t count) {
    if (count != 0) std::memset(extend(count), character, count);
  }

  /// Ends the text with a NUL and hands it to `zone`. This object is then empty.
  std::string_view give_to(Zone& zone);

 private:
  static std::size_t size_of(char /*character*/) noexcept { return 1; }
  static std::size_t size_of(std::string_view text) noexcept { return text.size(); }
  static char* put(char* next, char character) noexcept { return &(*next = character) + 1; }
  static char* put(char* next, std::string_view text) noexcept { return next + text.copy(next, text.size()); }

  char* extend(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(end_ - next_)) reserve(bytes);
    char* first = next_;
    next_ += bytes;
    return first;
  }
  void reserve(std::size_t more_bytes);

  ZoneSegment* segment_ = nullptr;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

}  // namespace observatory::detail
