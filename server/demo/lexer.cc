#include "lexer.h"

#include <observatory/phase.h>

#include <algorithm>

namespace demo {
namespace {

/// The length up to and including `closer`, which a backslash escapes. An unclosed literal ends with its line.
std::size_t length_through(std::string_view text, char closer) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == closer || text[i] == '\n') return i + 1;
    if (text[i] == '\\') i += text.substr(i + 1).starts_with("\r\n") ? 2 : 1;
  }
  return text.size();
}

/// The length of the space, comment or preprocessor line that `text` starts with, if any.
std::size_t ignored_length(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) <= ' ') return 1;
  if (text.front() == '#' || text.starts_with("//")) return length_through(text, '\n');
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  return 0;
}

std::size_t token_length(std::string_view text) {
  if (text.front() == '"' || text.front() == '\'') return length_through(text, text.front());
  const bool number = text.front() >= '0' && text.front() <= '9';
  std::size_t length = 0;
  while (length < text.size() && (is_word_byte(text[length]) || (number && text[length] == '\''))) ++length;
  return std::max<std::size_t>(length, 1);
}

}  // namespace

bool is_word_byte(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') || byte == '_';
}

Tokens lex(std::string_view source, observatory::Zone& zone) {
  OBS_PHASE("lex");
  Tokens tokens(zone.resource());  // The zone charges what the vector takes to "lex".
  while (!source.empty()) {
    std::size_t length = ignored_length(source);
    if (length == 0) {
      length = token_length(source);
      tokens.push_back(source.substr(0, length));
    }
    source.remove_prefix(length);
  }
  return tokens;
}

}  // namespace demo
