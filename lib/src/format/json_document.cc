#include "format/json_document.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace observatory::detail {
namespace {

std::optional<Wide> whole_magnitude(double value, std::string_view spelling) noexcept {
  constexpr std::size_t digits_that_fit = 38;
  if (value != std::trunc(value) || std::abs(value) >= 0x1p128) return std::nullopt;
  if (spelling.size() > digits_that_fit || spelling.find_first_not_of("0123456789") != std::string_view::npos) {
    return static_cast<Wide>(std::abs(value));
  }
  Wide magnitude = 0;
  for (const char digit : spelling) magnitude = magnitude * 10 + static_cast<unsigned>(digit - '0');
  return magnitude;
}

std::string line_and_column(std::string_view before) {
  const std::size_t line_start = before.rfind('\n') + 1;
  return "line " + std::to_string(std::ranges::count(before, '\n') + 1) + ", column " +
         std::to_string(before.size() - line_start + 1);
}

/// The parser's reason, without the input that it quotes: that may be of any length, and hold any bytes.
std::string_view syntax_error_cause(std::string_view message) noexcept {
  if (!message.starts_with("[json.exception.parse_error")) return "a number is out of range";
  message = message.substr(0, message.find("; last read"));
  return message.substr(message.find("- ") + 2);
}

/// Takes nlohmann_json's SAX events.
class DocumentBuilder {
 public:
  explicit DocumentBuilder(std::string_view text) noexcept : text_(text) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(JsonNumber{static_cast<double>(value), value}); }
  bool number_integer(std::int64_t negative) {
    return add(JsonNumber{static_cast<double>(negative), 0 - static_cast<std::uint64_t>(negative)});
  }
  bool number_float(double value, const std::string& spelling) {
    return add(JsonNumber{value, whole_magnitude(value, spelling)});
  }
  bool string(const std::string& value) { return add(value); }
  /// Only the binary formats have these.
  template <class Bytes>
  bool binary(const Bytes& /*bytes*/) {
    return false;
  }

  bool key(const std::string& name) {
    key_ = name;
    return true;
  }
  bool start_object(std::size_t /*size*/) { return open<JsonNode::Object>(); }
  bool start_array(std::size_t /*size*/) { return open<JsonNode::Array>(); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  /// `position` counts the bytes read, and the end of the text as one more.
  [[noreturn]] bool parse_error(std::size_t position, const std::string& /*token*/, const std::exception& error) {
    if (position > text_.size() && root_.empty()) throw BadDump("This is not a dump: it is empty or not JSON.");
    const std::string place = line_and_column(text_.substr(0, position - 1));
    if (position > text_.size() && open_.size() > 1) throw BadDump("The dump is truncated: it ends at " + place + '.');
    throw BadDump((root_.empty() ? "This is not a dump: it is not JSON at " : "The dump is not valid JSON at ") +
                  place + ": " + std::string(syntax_error_cause(error.what())) + '.');
  }

  JsonNode take_root() { return std::move(root_.at(0)); }

 private:
  template <class Value>
  bool add(Value value) {
    open_.back()->push_back({std::exchange(key_, {}), std::move(value)});
    return true;
  }

  template <class Container>
  bool open() {
    if (open_.size() > max_json_depth) {
      throw BadDump("The dump is nested too deep: more than " + std::to_string(max_json_depth) + " levels.");
    }
    add(Container{});
    open_.push_back(&std::get<Container>(open_.back()->back().value));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  std::string_view text_;
  std::string key_;
  std::vector<JsonNode> root_;
  /// Only the last one grows, so the others do not move.
  std::vector<std::vector<JsonNode>*> open_{&root_};
};

}  // namespace

JsonNode parse_json(std::string_view text) {
  DocumentBuilder builder(text);
  nlohmann::json::sax_parse(text.begin(), text.end(), &builder);
  return builder.take_root();
}

}  // namespace observatory::detail
