#include "readable_name.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/utf8.h"

#ifdef OBSERVATORY_HAS_LIBIBERTY
// The header of libiberty declares basename() in a way that clashes with the C library's.
extern "C" char* rust_demangle(const char* symbol, int options);
#endif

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

/// Drops a version, and what compilers add to the name of a clone. Other dots belong to the name, as in Go and Rust.
std::string_view without_suffix(std::string_view symbol) noexcept {
  symbol = symbol.substr(0, symbol.find('@', 1));
  if (symbol.starts_with("_Z") && symbol.find("..") == std::string_view::npos)
    return symbol.substr(0, symbol.find('.'));
  constexpr std::array<std::string_view, 10> clones{"cold", "part",       "isra",        "constprop", "lto_priv",
                                                    "llvm", "localalias", "specialized", "__uniq",    "_omp_fn"};
  for (std::size_t dot = 0; (dot = symbol.find('.', dot + 1)) != std::string_view::npos;) {
    const std::string_view word = symbol.substr(dot + 1, symbol.find('.', dot + 1) - dot - 1);
    const bool is_number = !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
    if (is_number || std::ranges::find(clones, word) != clones.end()) return symbol.substr(0, dot);
  }
  return symbol;
}

using AllocatedText = std::unique_ptr<char, decltype(&std::free)>;

/// Nothing if it is mangled in a way that cannot be read.
std::optional<std::string> demangled(std::string symbol) {
#ifdef OBSERVATORY_HAS_LIBIBERTY
  // First, since the symbols of Rust's older scheme are also valid as those of C++.
  if (const AllocatedText text{rust_demangle(symbol.c_str(), 0), std::free}) return text.get();
#endif
  symbol.resize(without_suffix(symbol).size());
  if (!symbol.starts_with("_Z")) return symbol;
  const AllocatedText text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text == nullptr ? std::nullopt : std::optional<std::string>(text.get());
}

}  // namespace

std::string readable_name(std::string_view symbol, std::string_view otherwise) {
  std::string name = demangled(std::string(symbol)).value_or(std::string(otherwise.empty() ? symbol : otherwise));
  if (name.empty()) name = otherwise;
  for (int levels = most_template_levels_kept; levels >= 0 && name.size() > max_name_bytes; --levels) {
    name = with_template_levels(name, levels);
  }
  return name;
}

}  // namespace observatory::detail
