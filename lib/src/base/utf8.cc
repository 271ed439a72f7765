#include "base/utf8.h"

#include <utf8.h>

#include <utility>

namespace observatory::detail {
namespace {

constexpr std::string_view replacement_character = "\xef\xbf\xbd";

/// How many bytes at the start are whole characters other than NUL.
std::size_t valid_prefix_size(std::string_view text) noexcept {
  text = text.substr(0, text.find('\0'));
  return static_cast<std::size_t>(utf8::find_invalid(text.begin(), text.end()) - text.begin());
}

}  // namespace

// utf8::replace_invalid() neither stops at a size nor replaces each byte of a broken sequence.
std::string_view clean_into(std::span<char> buffer, std::string_view raw) noexcept {
  constexpr std::size_t longest_character = 4;
  std::size_t size = 0;
  for (;;) {
    const std::size_t valid = raw.copy(buffer.data() + size, valid_prefix_size(raw.substr(0, buffer.size() - size)));
    size += valid;
    raw.remove_prefix(valid);
    const bool is_cut = valid_prefix_size(raw.substr(0, longest_character)) != 0;
    if (raw.empty() || is_cut || replacement_character.size() > buffer.size() - size) return {buffer.data(), size};
    size += replacement_character.copy(buffer.data() + size, replacement_character.size());
    raw.remove_prefix(1);
  }
}

void repair_utf8(std::string& text) {
  if (valid_prefix_size(text) == text.size()) return;
  std::string repaired(text.size() * replacement_character.size(), '\0');
  repaired.resize(clean_into(repaired, text).size());
  text = std::move(repaired);
}

}  // namespace observatory::detail
