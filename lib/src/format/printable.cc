#include "format/printable.h"

#include <algorithm>

namespace observatory::detail {
namespace {

bool continues_character(char byte) noexcept { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// UTF-8 sorts as its code points do, so a range of characters is a range of strings.
bool is_control(std::string_view character) noexcept {
  return character < " " || character == "\x7F" || (character >= "\xC2\x80" && character <= "\xC2\x9F") ||
         character == "\u2028" || character == "\u2029";
}

bool is_any_space(std::string_view character) noexcept {
  return character == " " || character == "\u00A0" || character == "\u1680" ||
         (character >= "\u2000" && character <= "\u200A") || character == "\u202F" || character == "\u205F" ||
         character == "\u3000";
}

/// Calls `append(result, character)` for each character.
template <class Append>
std::string rewritten(std::string_view text, Append append) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    std::size_t size = 1;
    const bool ascii = static_cast<unsigned char>(text.front()) < 0x80U;
    while (!ascii && size < text.size() && continues_character(text[size])) ++size;
    append(result, text.substr(0, size));
    text.remove_prefix(size);
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) {
  const auto plain = [](unsigned char byte) { return byte >= ' ' && byte <= '~'; };
  if (std::all_of(text.begin(), text.end(), plain)) return std::string(text);
  return rewritten(
      text, [](std::string& result, std::string_view character) { result += is_control(character) ? "_" : character; });
}

std::string printable_word(std::string_view text) {
  return rewritten(text.empty() ? " " : text, [](std::string& result, std::string_view character) {
    result += is_control(character) || is_any_space(character) ? "_" : character;
  });
}

std::string percent_escaped(std::string_view text, std::string_view reserved) {
  return rewritten(text, [reserved](std::string& result, std::string_view character) {
    if (!is_control(character) && reserved.find(character) == std::string_view::npos) {
      result += character;
      return;
    }
    constexpr std::string_view hex = "0123456789ABCDEF";
    for (const char part : character) {
      const auto byte = static_cast<unsigned char>(part);
      result += {'%', hex[byte / 16], hex[byte % 16]};
    }
  });
}

std::size_t printed_width(std::string_view text) noexcept {
  return text.size() - static_cast<std::size_t>(std::count_if(text.begin(), text.end(), continues_character));
}

}  // namespace observatory::detail
