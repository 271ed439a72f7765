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

/// " #" and ten digits of a hash, which is the same in every process. It keeps a shortened text apart from others.
using HashSuffix = std::array<char, 12>;
HashSuffix hash_suffix(std::string_view whole) noexcept;

/// As clean_into(), for text that identifies something. One that is too long loses its middle and ends in its
/// hash_suffix().
std::string_view clean_identifier_into(std::span<char, max_name_bytes> buffer, std::string_view raw) noexcept;

/// A name or detail as it is stored: valid UTF-8, within the limit.
class CleanText {
 public:
  explicit CleanText(std::string_view raw) noexcept : size_(clean_into(bytes_, raw).size()) {}
  /// With a stand-in for the empty name, which no report could show.
  static CleanText name(std::string_view raw) noexcept {
    CleanText text({});
    text.size_ = clean_identifier_into(text.bytes_, raw.empty() ? "(unnamed)" : raw).size();
    return text;
  }
  [[nodiscard]] std::string_view view() const noexcept { return {bytes_.data(), size_}; }

 private:
  std::array<char, max_name_bytes> bytes_;
  std::size_t size_;
};

}  // namespace observatory::detail
