#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "base/utf8.h"
#include "format/json_document.h"
#include "format/printable.h"

namespace observatory::detail {

/// A value in a document, read as the type that is expected there. Any other type throws BadDump with the value's
/// place, as jq spells it. The document and the cursors above this one must outlive it. Threads: one.
class JsonCursor {
 public:
  explicit JsonCursor(const JsonNode& node, const JsonCursor* parent = nullptr) noexcept
      : node_(&node), parent_(parent) {}

  template <class Type>
  [[nodiscard]] const Type* get_if() const noexcept {
    return std::get_if<Type>(&node_->value);
  }

  /// A member that is null counts as absent.
  [[nodiscard]] std::optional<JsonCursor> find(std::string_view name) const {
    const auto& members = as<JsonNode::Object>("an object");
    const auto found = std::ranges::find(members, name, &JsonNode::key);
    if (found == members.end() || std::holds_alternative<std::nullptr_t>(found->value)) return std::nullopt;
    return JsonCursor(*found, this);
  }

  JsonCursor operator[](std::string_view name) const {
    const std::optional<JsonCursor> member = find(name);
    if (!member) fail("has no \"" + std::string(name) + '"');
    return *member;
  }

  /// What `read` gives for each element of an array, or each member of an object.
  template <class Read>
  auto elements(Read read) const {
    return read_each(as<JsonNode::Array>("an array"), read);
  }
  template <class Read>
  auto members(Read read) const {
    return read_each(as<JsonNode::Object>("an object"), read);
  }

  [[nodiscard]] const std::string& key() const noexcept { return node_->key; }
  [[nodiscard]] const std::string& text() const { return as<std::string>("a string"); }

  /// Empty if absent.
  [[nodiscard]] std::string text_if_set(std::string_view name) const {
    const std::optional<JsonCursor> member = find(name);
    return member ? member->text() : std::string();
  }

  /// False if absent.
  [[nodiscard]] bool flag(std::string_view name) const {
    const std::optional<JsonCursor> member = find(name);
    return member && member->as<bool>("true or false");
  }

  /// Also takes the strings that stand for numbers which are not finite.
  [[nodiscard]] double real() const {
    if (const auto* word = get_if<std::string>()) {
      if (*word == "+Inf") return std::numeric_limits<double>::infinity();
      if (*word == "-Inf") return -std::numeric_limits<double>::infinity();
      if (*word == "NaN") return std::numeric_limits<double>::quiet_NaN();
    }
    return as<JsonNumber>("a number").value;
  }

  [[nodiscard]] Wide whole() const {
    const auto& number = as<JsonNumber>("a whole number");
    if (!number.magnitude || number.value < 0) fail("must be a whole number from 0 to 2^128");
    return *number.magnitude;
  }

  [[nodiscard]] std::int64_t signed_whole() const {
    const auto& number = as<JsonNumber>("a whole number");
    const bool negative = number.value < 0;
    if (!number.magnitude || *number.magnitude > Wide{INT64_MAX} + (negative ? 1 : 0)) {
      fail("must be a whole number that fits in 64 bits");
    }
    return static_cast<std::int64_t>(negative ? 0 - *number.magnitude : *number.magnitude);
  }

  [[noreturn]] void fail(const std::string& fault) const {
    throw BadDump((parent_ == nullptr ? "The dump " : "In the dump, " + place() + ' ') + fault + '.');
  }

 private:
  template <class Type>
  const Type& as(const char* wanted) const {
    static constexpr std::array kinds{"null", "a boolean", "a number", "a string", "an array", "an object"};
    const Type* value = get_if<Type>();
    if (value == nullptr) fail(std::string("must be ") + wanted + ", not " + kinds.at(node_->value.index()));
    return *value;
  }

  template <class Read>
  auto read_each(const std::vector<JsonNode>& nodes, Read read) const {
    std::vector<decltype(read(*this))> results;
    results.reserve(nodes.size());
    for (const JsonNode& node : nodes) results.push_back(read(JsonCursor(node, this)));
    return results;
  }

  [[nodiscard]] std::string place() const {
    std::string path;
    for (const JsonCursor* at = this; at->parent_ != nullptr; at = at->parent_) {
      const auto* array = at->parent_->get_if<JsonNode::Array>();
      path.insert(0, array != nullptr ? '[' + std::to_string(at->node_ - array->data()) + ']'
                                      : '.' + printable(CleanText(at->key()).view()));
    }
    return path;
  }

  const JsonNode* node_;
  const JsonCursor* parent_;
};

}  // namespace observatory::detail
