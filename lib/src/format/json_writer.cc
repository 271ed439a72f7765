#include "format/json_writer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "base/utf8.h"
#include "format/quantity.h"

namespace observatory::detail {
namespace {

constexpr std::array<bool, 256> needs_no_escape = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = ' '; byte <= '~'; ++byte) table[byte] = byte != '"' && byte != '\\';
  return table;
}();

void write_escaped(ZoneText& out, char byte) {
  constexpr std::string_view special = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  if (const std::size_t found = special.find(byte); found != std::string_view::npos) {
    out << '\\' << letters[found];
  } else if (static_cast<unsigned char>(byte) < ' ') {
    out << "\\u00" << byte / 16 << "0123456789abcdef"[byte % 16];
  } else {
    out << byte;
  }
}

// nlohmann::json could do this, but would put its serializer into every program that records.
void write_escaped(ZoneText& out, std::string_view text) {
  for (;;) {
    // JSON can hold a NUL, which repair_utf8() would replace.
    const std::size_t end = text.find('\0');
    std::string part(text.substr(0, end));
    repair_utf8(part);
    for (const char byte : part) write_escaped(out, byte);
    if (end == std::string_view::npos) return;
    write_escaped(out, '\0');
    text.remove_prefix(end + 1);
  }
}

}  // namespace

void JsonWriter::value(std::string_view text) {
  separate();
  const auto plain = [](unsigned char byte) { return needs_no_escape[byte]; };
  if (std::all_of(text.begin(), text.end(), plain)) {
    out_.append('"', text, '"');
  } else {
    write_escaped(out_ << '"', text);
    out_ << '"';
  }
}

void JsonWriter::value(double number) {
  if (!std::isfinite(number)) return value(exact_number(number));
  separate();
  out_ << exact_number(number);
}

void JsonWriter::whole_value(std::int64_t number) {
  separate();
  out_ << number;
}

void JsonWriter::whole_value(std::uint64_t number) {
  separate();
  out_ << number;
}

void JsonWriter::key(std::string_view name) {
  needs_comma_ ? out_.append(',', '"', name, '"', ':') : out_.append('"', name, '"', ':');
  needs_comma_ = false;
}

void JsonWriter::open(char bracket) {
  separate();
  out_ << bracket;
  needs_comma_ = false;
}

void JsonWriter::close(char bracket) {
  out_ << bracket;
  needs_comma_ = true;
}

}  // namespace observatory::detail
