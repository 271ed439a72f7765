// Makes any bytes valid UTF-8 without NUL.
#pragma once

#include <observatory/detail/config.h>

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace observatory::detail {

inline constexpr std::size_t max_name_bytes = 256;

/// Copies as many whole characters as fit, with U+FFFD for NUL and for each byte that is not UTF-8.
std::string_view clean_into(std::span<char> buffer, std::string_view raw) noexcept;

/// Makes the same replacements in place, at any length.
OBS_DETAIL_API void repair_utf8(std::string& text);

/// A name, label value or detail as it is stored: valid UTF-8, cut to the limit.
class CleanText {
 public:
  explicit CleanText(std::string_view raw) noexcept : size_(clean_into(bytes_, raw).size()) {}
  [[nodiscard]] std::string_view view() const noexcept { return {bytes_.data(), size_}; }

 private:
  std::array<char, max_name_bytes> bytes_;
  std::size_t size_;
};

/// As CleanText, with a stand-in for the empty name, which no report could show.
inline CleanText clean_name(std::string_view raw) noexcept { return CleanText(raw.empty() ? "(unnamed)" : raw); }

}  // namespace observatory::detail
