#include "format/json_cursor.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/utf8.h"
#include "format/printable.h"
#include "model/saturation.h"

namespace observatory::detail {
namespace {

/// Twice what jq 1.6 reads, which the deepest recorded tree stays within. It bounds every recursion over a dump.
constexpr int max_json_depth = 512;
/// Most arrays and objects are no longer than this. To read through those each time saves the memory for their ends.
constexpr std::uint32_t short_json_bytes = 64;

/// `read` counts the bytes that the parser took, and the end of the text as one more.
[[noreturn]] void fail_syntax(std::string_view text, std::size_t read, bool has_begun, std::string_view message) {
  if (read > text.size() && !has_begun) throw BadDump("This is not a dump: it is empty or not JSON.");
  const std::string_view before = text.substr(0, read - 1);
  const std::string place = "line " + std::to_string(std::ranges::count(before, '\n') + 1) + ", column " +
                            std::to_string(before.size() - before.rfind('\n'));
  if (read > text.size()) throw BadDump("The dump is truncated: it ends at " + place + '.');
  // The input that the parser quotes may be of any length, and hold any bytes.
  message = message.substr(0, message.find("; last read"));
  throw BadDump((has_begun ? "The dump is not valid JSON at " : "This is not a dump: it is not JSON at ") + place +
                ": " + std::string(message.substr(message.find("- ") + 2)) + '.');
}

void check_syntax(std::string_view text) {
  using nlohmann::json;
  bool has_begun = false;
  const auto keep_nothing = [&](int depth, json::parse_event_t event, const json& /*value*/) {
    const bool opens = event == json::parse_event_t::object_start || event == json::parse_event_t::array_start;
    if (opens && depth >= max_json_depth) {
      throw BadDump("The dump is nested too deep: more than " + std::to_string(max_json_depth) + " levels.");
    }
    has_begun = true;
    return false;
  };
  try {
    std::ignore = json::parse(text.begin(), text.end(), keep_nothing);
  } catch (const json::parse_error& error) {
    fail_syntax(text, error.byte, has_begun, error.what());
  } catch (const json::out_of_range&) {
    throw BadDump("The dump is not valid JSON: a number is out of range.");
  }
}

/// Of the string whose opening quote is at `offset`.
std::uint32_t closing_quote(std::string_view text, std::uint32_t offset) noexcept {
  while (text[++offset] != '"') {
    if (text[offset] == '\\') ++offset;
  }
  return offset;
}

bool is_separator(char byte) noexcept { return byte <= ' ' || byte == ',' || byte == ':'; }
bool is_opening(char byte) noexcept { return byte == '{' || byte == '['; }
bool is_closing(char byte) noexcept { return byte == '}' || byte == ']'; }

/// Just past the array or object that opens at `start`, if that is short.
std::optional<std::uint32_t> short_end(std::string_view text, std::uint32_t start) noexcept {
  int depth = 0;
  bool is_in_string = false;
  for (std::uint32_t offset = start; offset - start < short_json_bytes; ++offset) {
    const char byte = text[offset];
    if (byte == '\\') ++offset;
    if (byte == '"') is_in_string = !is_in_string;
    if (is_in_string) continue;
    if (is_opening(byte)) ++depth;
    if (is_closing(byte) && --depth == 0) return offset + 1;
  }
  return std::nullopt;
}

std::uint64_t bit_of(std::string_view key) noexcept {
  return std::uint64_t{1} << (key.empty() ? 0 : key.size() * 7 + static_cast<unsigned char>(key[0])) % 64;
}

std::string unquoted(std::string_view quoted) {
  if (quoted.find('\\') == std::string_view::npos) return std::string(quoted.substr(1, quoted.size() - 2));
  return nlohmann::json::parse(quoted.begin(), quoted.end()).get<std::string>();
}

/// Nothing unless all of `text` is such a number.
template <class Number>
std::optional<Number> parsed(std::string_view text) noexcept {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

JsonText::JsonText(std::string_view json) : text(json.substr(json.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {
  if (json.size() >= UINT32_MAX) throw BadDump("The dump is over the limit of 4 GiB.");
  check_syntax(json);
  // The parser takes a NUL for the end.
  text = text.substr(0, text.find('\0'));
  std::vector<Place*> open;
  for (std::uint32_t offset = 0; offset < text.size(); ++offset) {
    const char byte = text[offset];
    if (byte == '"') offset = closing_quote(text, offset);
    if (is_opening(byte)) {
      if (const std::optional<std::uint32_t> end = short_end(text, offset)) {
        offset = *end - 1;
      } else {
        open.push_back(&ends.emplace_back());
      }
    }
    if (!is_closing(byte)) continue;
    *open.back() = {offset + 1, static_cast<std::uint32_t>(ends.size())};
    open.pop_back();
  }
}

JsonCursor::JsonCursor(const JsonText& json) noexcept : json_(&json) { value_ = take(); }

std::string_view JsonCursor::take() noexcept {
  const std::string_view text = json_->text;
  auto [offset, brackets] = end_;
  while (is_separator(text[offset])) ++offset;
  start_ = {offset, brackets};
  if (is_opening(text[offset])) {
    const std::optional<std::uint32_t> end = short_end(text, offset);
    end_ = end ? JsonText::Place{*end, brackets} : json_->ends[brackets];
  } else if (text[offset] == '"') {
    end_.offset = closing_quote(text, offset) + 1;
  } else {
    while (offset < text.size() && !is_separator(text[offset]) && !is_closing(text[offset])) ++offset;
    end_.offset = offset;
  }
  return text.substr(start_.offset, end_.offset - start_.offset);
}

JsonCursor JsonCursor::children() const noexcept {
  JsonCursor child = *this;
  child.parent_ = this;
  child.end_ = {start_.offset + 1, start_.brackets + 1};
  child.ordinal_ = 0;
  return child;
}

bool JsonCursor::next() noexcept {
  key_ = parent_->is_object() ? take() : "";
  value_ = take();
  ++ordinal_;
  key_bits_ = UINT64_MAX;
  return !value_.empty();
}

std::size_t JsonCursor::size() const noexcept {
  std::size_t count = 0;
  for (JsonCursor child = children(); child.next();) ++count;
  return count;
}

std::optional<JsonCursor> JsonCursor::find(std::string_view name) const {
  expect(is_object(), "an object");
  if ((key_bits_ & bit_of(name)) == 0) return std::nullopt;
  std::uint64_t key_bits = 0;
  for (JsonCursor member = children(); member.next();) {
    const std::string_view written = member.key_.substr(1, member.key_.size() - 2);
    const bool is_escaped = std::ranges::count(written, '\\') != 0;
    if (is_escaped ? member.key() == name : written == name) {
      return member.first() == 'n' ? std::nullopt : std::optional(member);
    }
    key_bits |= is_escaped ? UINT64_MAX : bit_of(written);
  }
  key_bits_ = key_bits;
  return std::nullopt;
}

JsonCursor JsonCursor::operator[](std::string_view name) const {
  const std::optional<JsonCursor> member = find(name);
  if (!member) fail("has no \"" + std::string(name) + '"');
  return *member;
}

std::string JsonCursor::key() const { return unquoted(key_); }

std::string JsonCursor::text() const {
  expect(is_string(), "a string");
  return unquoted(value_);
}

std::string JsonCursor::text_if_set(std::string_view name) const {
  const std::optional<JsonCursor> member = find(name);
  return member ? member->text() : std::string();
}

bool JsonCursor::flag(std::string_view name) const {
  const std::optional<JsonCursor> member = find(name);
  if (member) member->expect(member->first() == 't' || member->first() == 'f', "true or false");
  return member && member->first() == 't';
}

double JsonCursor::number(const char* wanted) const {
  expect(first() == '-' || (first() >= '0' && first() <= '9'), wanted);
  // The syntax is right, so only a number too small for a double fails.
  return parsed<double>(value_).value_or(0);
}

double JsonCursor::real() const {
  if (value_ == R"("+Inf")") return HUGE_VAL;
  if (value_ == R"("-Inf")") return -HUGE_VAL;
  return value_ == R"("NaN")" ? NAN : number("a number");
}

double JsonCursor::sum() const {
  const double value = number("a whole number");
  if (value < 0 || value > 0x1p128 || value != std::trunc(value)) fail("must be a whole number from 0 to 2^128");
  return value;
}

std::uint64_t JsonCursor::whole() const {
  const std::optional<std::uint64_t> exact = parsed<std::uint64_t>(value_);
  return exact ? *exact : saturated(sum());
}

std::int64_t JsonCursor::signed_whole() const {
  if (const std::optional<std::int64_t> exact = parsed<std::int64_t>(value_)) return *exact;
  const double value = number("a whole number");
  if (std::abs(value) >= 0x1p63 || value != std::trunc(value)) fail("must be a whole number that fits in 64 bits");
  return static_cast<std::int64_t>(value);
}

void JsonCursor::expect(bool is_right, const char* wanted) const {
  if (is_right) return;
  const char* kind = "a number";
  if (first() == 'n') kind = "null";
  if (first() == 't' || first() == 'f') kind = "a boolean";
  if (first() == '"') kind = "a string";
  if (first() == '[') kind = "an array";
  if (first() == '{') kind = "an object";
  fail(std::string("must be ") + wanted + ", not " + kind);
}

void JsonCursor::fail(const std::string& fault) const {
  std::string place;
  for (const JsonCursor* at = this; at->parent_ != nullptr; at = at->parent_) {
    place.insert(0, at->key_.empty() ? '[' + std::to_string(at->ordinal_ - 1) + ']'
                                     : '.' + printable(CleanText(at->key()).view()));
  }
  throw BadDump((place.empty() ? "The dump " : "In the dump, " + place + ' ') + fault + '.');
}

}  // namespace observatory::detail
