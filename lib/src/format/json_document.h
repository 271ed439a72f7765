// Parsed JSON, for the dump's reader. nlohmann_json parses it. Its own documents do not serve: they either sort an
// object's members or take quadratic time to keep their order, round integers past 64 bits, and have no depth limit.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/wide.h"

namespace observatory::detail {

/// Twice what jq 1.6 reads, which the deepest recorded tree stays within. It bounds every recursion over a dump.
inline constexpr std::size_t max_json_depth = 512;

/// Its message is for whoever gave the text.
class BadDump : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct JsonNumber {
  double value = 0;
  std::optional<Wide> magnitude{};  ///< Of a whole number. Exact if it is written in digits alone.
};

struct JsonNode {
  struct Array : std::vector<JsonNode> {};
  struct Object : std::vector<JsonNode> {};  ///< In the order of the text.

  std::string key{};  ///< Of an object's member.
  std::variant<std::nullptr_t, bool, JsonNumber, std::string, Array, Object> value{};
};

/// Throws BadDump, which names the line and column of a syntax error.
JsonNode parse_json(std::string_view text);

}  // namespace observatory::detail
