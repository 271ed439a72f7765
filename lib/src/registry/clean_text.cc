#include "registry/clean_text.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace observatory::detail {
namespace {

/// The length of the multi-byte character that `text` starts with, or 0 if it is malformed.
std::size_t character_length(std::string_view text) noexcept {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < length) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0U) != 0x80) return 0;
    code = (code << 6U) | (next & 0x3fU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return overlong || surrogate || code > 0x10ffff ? 0 : length;
}

/// How many bytes at the start, in steps of eight, are ASCII without NUL.
std::size_t plain_prefix(std::string_view text) noexcept {
  std::size_t size = 0;
  for (std::uint64_t word = 0; size + sizeof word <= text.size(); size += sizeof word) {
    std::memcpy(&word, &text[size], sizeof word);
    // Taking one from a zero byte sets its top bit.
    if (((word | (word - 0x0101'0101'0101'0101)) & 0x8080'8080'8080'8080) != 0) break;
  }
  return size;
}

}  // namespace

std::string_view clean_into(std::span<char> buffer, std::string_view raw) noexcept {
  std::size_t size = plain_prefix(raw.substr(0, buffer.size()));
  raw.remove_prefix(raw.copy(buffer.data(), size));
  while (!raw.empty() && size < buffer.size()) {
    if (static_cast<signed char>(raw[0]) > 0) {
      buffer[size++] = raw[0];
      raw.remove_prefix(1);
      continue;
    }
    const std::size_t length = character_length(raw);
    const std::string_view character = length == 0 ? "\xef\xbf\xbd" : raw.substr(0, length);
    if (character.size() > buffer.size() - size) break;
    size += character.copy(&buffer[size], character.size());
    raw.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return {buffer.data(), size};
}

}  // namespace observatory::detail
