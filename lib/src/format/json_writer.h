#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "format/zone_text.h"

namespace observatory::detail {

/// A sum, which is written in digits alone however large it is.
struct Whole {
  double value;
};

/// Streams JSON into a text, with no document in between, so its cost is linear and its memory is the text's.
/// What runs for each value is out of line, since it has hundreds of callers.
/// Threads: one.
class JsonWriter {
 public:
  explicit JsonWriter(ZoneText& out) noexcept : out_(out) {}

  /// Any bytes give a valid string: what is not UTF-8 becomes U+FFFD.
  void value(std::string_view text);
  /// The shortest text that reads back exactly, or "+Inf", "-Inf" or "NaN".
  void value(double number);
  void value(Whole number);
  template <std::integral Integer>
  void value(Integer number) {
    whole_value(std::conditional_t<std::is_signed_v<Integer>, std::int64_t, std::uint64_t>{number});
  }

  /// `name` is written as it is, so it must need no escape.
  void key(std::string_view name);

  template <class Value>
  void field(std::string_view name, const Value& content) {
    key(name);
    value(content);
  }

  /// `count` / 1000, exactly.
  void thousandths_field(std::string_view name, std::uint64_t count) {
    field(name, count / 1000);
    if (count % 1000 != 0) out_ << '.' << count / 100 % 10 << count / 10 % 10 << count % 10;
  }

  /// Writes nothing for zero or an empty string.
  template <class Value>
  void field_if_set(std::string_view name, const Value& content) {
    if (content != Value{}) field(name, content);
  }

  /// Writes nothing for false.
  void flag(std::string_view name, bool set) {
    if (!set) return;
    key(name);
    separate();
    out_ << "true";
  }

  void null_field(std::string_view name) {
    key(name);
    separate();
    out_ << "null";
  }

  /// A member whose name may hold any bytes.
  template <class Value>
  void entry(std::string_view name, const Value& content) {
    value(name);
    out_ << ':';
    needs_comma_ = false;
    value(content);
  }

  void open(char bracket);
  void close(char bracket);

 private:
  void whole_value(std::int64_t number);
  void whole_value(std::uint64_t number);

  void separate() {
    if (needs_comma_) out_ << ',';
    needs_comma_ = true;
  }

  ZoneText& out_;
  bool needs_comma_ = false;
};

}  // namespace observatory::detail
