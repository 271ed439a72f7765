// Names come from the host, and often from its input. None may break a report's lines or send a terminal an escape
// sequence.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace observatory::detail {

/// `text` with `_` for each control character and line separator.
std::string printable(std::string_view text);

/// As printable(), and with `_` for each kind of space too. Never empty.
std::string printable_word(std::string_view text);

/// `text` with `%XX` for each byte of a control character, a line separator or one of `reserved`.
std::string percent_escaped(std::string_view text, std::string_view reserved);

/// Characters, not bytes.
std::size_t printed_width(std::string_view text) noexcept;

}  // namespace observatory::detail
