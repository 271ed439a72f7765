#include "base/utf8.h"

#include <utf8.h>

#include <algorithm>
#include <utility>

#include "base/hash_index.h"

namespace observatory::detail {
namespace {

constexpr std::size_t longest_character = 4;
constexpr std::string_view replacement_character = "\xef\xbf\xbd";

/// How many bytes at the start are whole characters other than NUL.
std::size_t valid_prefix_size(std::string_view text) noexcept {
  text = text.substr(0, text.find('\0'));
  // A Capture's detail comes through here at each run, and is mostly ASCII.
  const auto* past_ascii = std::ranges::find_if(text, [](signed char byte) { return byte < 0; });
  return static_cast<std::size_t>(utf8::find_invalid(past_ascii, text.end()) - text.begin());
}

}  // namespace

// utf8::replace_invalid() neither stops at a size nor replaces each byte of a broken sequence.
std::string_view clean_into(std::span<char> buffer, std::string_view raw) noexcept {
  std::size_t size = 0;
  for (;;) {
    const std::size_t valid = raw.copy(buffer.data() + size, valid_prefix_size(raw.substr(0, buffer.size() - size)));
    size += valid;
    raw.remove_prefix(valid);
    if (raw.empty()) return {buffer.data(), size};
    const bool is_cut = valid_prefix_size(raw.substr(0, longest_character)) != 0;
    if (is_cut || replacement_character.size() > buffer.size() - size) return {buffer.data(), size};
    size += replacement_character.copy(buffer.data() + size, replacement_character.size());
    raw.remove_prefix(1);
  }
}

HashSuffix hash_suffix(std::string_view whole) noexcept {
  std::uint64_t hash = 0;
  for (const char byte : whole) hash = mix(hash, static_cast<unsigned char>(byte) + 1U);
  HashSuffix suffix{' ', '#'};
  for (std::size_t at = 2; at < suffix.size(); ++at, hash /= 16) suffix[at] = "0123456789abcdef"[hash % 16];
  return suffix;
}

std::string_view clean_identifier_into(std::span<char, max_name_bytes> buffer, std::string_view raw) noexcept {
  std::array<char, max_name_bytes + longest_character> probe;
  const std::string_view whole = clean_into(probe, raw);
  if (whole.size() <= buffer.size()) return {buffer.data(), whole.copy(buffer.data(), buffer.size())};

  // The end is kept too, since that is where a signature names its template arguments.
  constexpr std::size_t head_bytes = 160;
  constexpr std::size_t tail_bytes = 80;
  std::string_view tail = raw.substr(raw.size() - std::min(raw.size(), tail_bytes));
  while (!tail.empty() && valid_prefix_size(tail) == 0) tail.remove_prefix(1);
  std::size_t size = clean_into(buffer.first(head_bytes), raw).size();
  size += clean_into(buffer.subspan(size), "...").size();
  size += clean_into(buffer.subspan(size, tail_bytes), tail).size();
  for (const char byte : hash_suffix(raw)) buffer[size++] = byte;
  return {buffer.data(), size};
}

void repair_utf8(std::string& text) {
  if (valid_prefix_size(text) == text.size()) return;
  std::string repaired(text.size() * replacement_character.size(), '\0');
  repaired.resize(clean_into(repaired, text).size());
  text = std::move(repaired);
}

}  // namespace observatory::detail
