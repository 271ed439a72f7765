#include "readable_name.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/utf8.h"

namespace observatory::detail {
namespace {

constexpr int most_template_levels_kept = 3;

bool is_in_operator(std::string_view before) noexcept {
  const std::string_view words = before.substr(0, before.find_last_not_of("<=>") + 1);
  return before.ends_with('-') || words.substr(words.find_last_of(": ") + 1) == "operator";
}

std::string with_template_levels(std::string_view name, int levels) {
  std::string kept;
  int level = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool is_bracket = (name[i] == '<' || name[i] == '>') && !is_in_operator(name.substr(0, i));
    if (is_bracket && name[i] == '>' && level > 0) --level;
    if (level <= levels) kept += name[i];
    if (is_bracket && name[i] == '<' && level++ == levels) kept += "...";
  }
  return kept;
}

}  // namespace

std::string readable_name(std::string_view symbol, std::string_view otherwise) {
  std::string name(symbol.substr(0, symbol.find_first_of(".@", 1)));
  if (name.starts_with("_Z")) {
    const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                           std::free);
    if (text != nullptr || !otherwise.empty()) name = text == nullptr ? "" : text.get();
  }
  if (name.empty()) name = otherwise;
  for (int levels = most_template_levels_kept; levels >= 0 && name.size() > max_name_bytes; --levels) {
    name = with_template_levels(name, levels);
  }
  return name;
}

}  // namespace observatory::detail
