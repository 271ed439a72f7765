#include "format/json_writer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "format/json_string.h"
#include "format/quantity.h"
#include "model/saturation.h"

namespace observatory::detail {
namespace {

constexpr std::array<bool, 256> needs_no_escape = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = ' '; byte <= '~'; ++byte) table[byte] = byte != '"' && byte != '\\';
  return table;
}();

}  // namespace

void JsonWriter::value(std::string_view text) {
  separate();
  const auto plain = [](unsigned char byte) { return needs_no_escape[byte]; };
  if (std::all_of(text.begin(), text.end(), plain)) {
    out_.append('"', text, '"');
  } else {
    out_ << json_string(text);
  }
}

void JsonWriter::value(double number) {
  if (!std::isfinite(number)) return value(exact_number(number));
  separate();
  out_ << exact_number(number);
}

void JsonWriter::value(Whole number) {
  if (number.value < 0x1p64) return whole_value(saturated(number.value));
  separate();
  out_ << whole_number(number.value);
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
