// JSON that is read where it stands. nlohmann_json checks the syntax, but a document of its own would take over ten
// times the text's size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace observatory::detail {

/// Its message is for whoever gave the text.
class BadDump : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Valid JSON, with the means to step over an array or an object at once.
struct JsonText {
  /// Throws BadDump, which names the line and column of a syntax error. `json` must outlive the result.
  explicit JsonText(std::string_view json);

  struct Place {
    std::uint32_t offset = 0;
    std::uint32_t brackets = 0;  ///< How many long arrays and objects open before it.
  };

  std::string_view text;
  std::deque<Place> ends;  ///< Just past each long array and object, in the order in which they open.
};

/// A value in a JsonText, read as the type that is expected there. Any other type throws BadDump with the value's
/// place, as jq spells it. The text and the cursors above this one must outlive it. Threads: one.
class JsonCursor {
 public:
  explicit JsonCursor(const JsonText& json) noexcept;

  [[nodiscard]] bool is_object() const noexcept { return first() == '{'; }
  [[nodiscard]] bool is_string() const noexcept { return first() == '"'; }

  /// A member that is null counts as absent.
  [[nodiscard]] std::optional<JsonCursor> find(std::string_view name) const;
  JsonCursor operator[](std::string_view name) const;

  /// What `read` gives for each element of an array, or each member of an object, in the order of the text.
  template <class Read>
  auto elements(Read read) const {
    expect(first() == '[', "an array");
    return read_each(read);
  }
  template <class Read>
  auto members(Read read) const {
    expect(is_object(), "an object");
    return read_each(read);
  }

  [[nodiscard]] std::string key() const;
  [[nodiscard]] std::string text() const;
  /// Empty if absent.
  [[nodiscard]] std::string text_if_set(std::string_view name) const;
  /// False if absent.
  [[nodiscard]] bool flag(std::string_view name) const;
  /// Also takes the strings that stand for numbers which are not finite.
  [[nodiscard]] double real() const;
  /// A whole number that is not negative, of any size.
  [[nodiscard]] double sum() const;
  /// Likewise, but exact, and saturated past 64 bits.
  [[nodiscard]] std::uint64_t whole() const;
  [[nodiscard]] std::int64_t signed_whole() const;

  [[noreturn]] void fail(const std::string& fault) const;

 private:
  [[nodiscard]] char first() const noexcept { return value_.front(); }
  void expect(bool is_right, const char* wanted) const;
  [[nodiscard]] double number(const char* wanted) const;

  /// A cursor before the first child. Each next() moves it on by one, and is false past the last.
  [[nodiscard]] JsonCursor children() const noexcept;
  bool next() noexcept;
  [[nodiscard]] std::size_t size() const noexcept;
  /// Steps over the next value or key. Empty at the end of the parent.
  std::string_view take() noexcept;

  template <class Read>
  auto read_each(Read read) const {
    std::vector<decltype(read(*this))> results;
    // A long list that starts with a wrong value is refused before room is made for it.
    for (JsonCursor child = children(); child.next();) {
      results.push_back(read(child));
      if (results.size() == 1) results.reserve(size());
    }
    return results;
  }

  const JsonText* json_;
  const JsonCursor* parent_ = nullptr;
  std::string_view key_;    ///< As written, in its quotes. Empty in an array.
  std::string_view value_;  ///< As written.
  JsonText::Place start_;
  JsonText::Place end_;
  std::uint32_t ordinal_ = 0;  ///< Among its siblings, from 1.
  /// Most keys that are looked for are absent. After one such search, a key whose bit is not set here needs none.
  mutable std::uint64_t key_bits_ = UINT64_MAX;
};

}  // namespace observatory::detail
