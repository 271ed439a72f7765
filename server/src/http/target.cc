#include "http/target.h"

#include <optional>
#include <utility>

#include "http/http_error.h"
#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

constexpr std::size_t max_parameters = 32;

/// `plus` is what a `+` stands for: a space in a query, itself in a path.
std::optional<std::string> percent_decode(std::string_view text, char plus) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i] == '+' ? plus : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    const auto byte = ascii::number<unsigned char>(digits, 16);
    if (digits.size() != 2 || !byte) return std::nullopt;
    decoded += static_cast<char>(*byte);
    i += 2;
  }
  return decoded;
}

[[noreturn]] void refuse_escape(const std::string& place) {
  throw HttpError(400, place + " has a % without two hex digits after it. Write a literal % as %25.");
}

}  // namespace

std::string parse_path(std::string_view text) {
  auto path = percent_decode(ascii::take_until(text, '?'), '+');
  if (!path) refuse_escape("The path");
  return std::move(*path);
}

std::vector<std::string> parameter_values(std::string_view text, std::string_view name) {
  std::vector<std::string> values;
  ascii::take_until(text, '?');
  while (!text.empty()) {
    std::string_view rest = ascii::take_until(text, '&');
    if (percent_decode(ascii::take_until(rest, '='), ' ') != name) continue;
    auto value = percent_decode(rest, ' ');
    if (!value) refuse_escape("Parameter " + ascii::quoted(name));
    values.push_back(std::move(*value));
  }
  return values;
}

Target parse_target(std::string_view text) {
  Target target{parse_path(ascii::take_until(text, '?'))};
  while (!text.empty()) {
    std::string_view rest = ascii::take_until(text, '&');
    if (rest.empty()) continue;
    const std::string_view raw_name = ascii::take_until(rest, '=');
    const auto name = percent_decode(raw_name, ' ');
    auto value = percent_decode(rest, ' ');
    if (!name || !value) refuse_escape("Parameter " + ascii::quoted(raw_name));
    if (!target.query.emplace(*name, std::move(*value)).second) {
      throw HttpError(400, "Parameter " + ascii::quoted(*name) + " is given twice.");
    }
    if (target.query.size() > max_parameters) throw HttpError(400, "The query has too many parameters.");
  }
  return target;
}

}  // namespace observatory::server_detail
