// The same template's member, and a lambda, as each compiler spells them:
//
//   GCC    void ns::Box<T>::put(U) const [with U = char; T = int]    main()::<lambda(int)>
//   Clang  void ns::Box<int>::put(U) const [T = int, U = char]       auto main()::(anonymous class)::operator()(int)
//   const
#include "recorder/registry/function_name.h"

#include <algorithm>
#include <vector>

#include "base/utf8.h"

namespace observatory::detail {
namespace {

constexpr std::size_t no_place = std::string_view::npos;
constexpr std::string_view lambda_scope = "lambda";

bool is_word_byte(char byte) noexcept {
  const char lower = static_cast<char>(byte | ' ');
  return (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') || byte == '_' || byte == '$' ||
         (byte & 0x80) != 0;
}

std::size_t word_size(std::string_view text) noexcept {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_byte) - text.begin());
}

/// The size of the bracket that `text` starts with, or 1 if it starts with none. Angles inside another kind of bracket
/// may be comparisons, so they are not counted there.
std::size_t bracket_size(std::string_view text) noexcept {
  int others = 0;
  int angles = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    const char before = i == 0 ? '\0' : text[i - 1];
    const bool is_operator =
        before == '-' || text.substr(i + 1).starts_with('=') ||
        (byte == '<' && (text.substr(i + 1).starts_with(' ') || text.substr(i + 1).starts_with("< ")));
    if (byte == '(' || byte == '[' || byte == '{') ++others;
    if (byte == ')' || byte == ']' || byte == '}') --others;
    if (others == 0 && !is_operator) angles += (byte == '<' ? 1 : 0) - (byte == '>' ? 1 : 0);
    if (others <= 0 && angles <= 0) return i + 1;
  }
  return text.size();
}

/// The place of the first `wanted` outside any bracket.
std::size_t find_unbracketed(std::string_view text, char wanted) noexcept {
  for (std::size_t i = 0; i < text.size(); i += bracket_size(text.substr(i))) {
    if (text[i] == wanted) return i;
  }
  return no_place;
}

/// Splits a signature into the parts of its qualified name.
class ScopeReader {
 public:
  explicit ScopeReader(std::string_view signature) noexcept : rest_(signature) {}

  /// Outermost first. Empty if there is no function in the text.
  std::vector<std::string> read() && {
    while (!rest_.empty()) {
      const bool is_function = read_scope();
      if (is_function) skip_qualifiers();
      if (skip("::")) continue;
      if (is_function) return std::move(scopes_);
      // That was part of the return type. A function that gives a pointer to one is inside that type's parentheses.
      scopes_.clear();
      take(1);
    }
    return {};
  }

 private:
  std::string_view take(std::size_t size) noexcept {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool skip(std::string_view text) noexcept { return rest_.starts_with(text) && !take(text.size()).empty(); }

  void skip_qualifiers() noexcept {
    while (skip(" const") || skip(" volatile") || skip(" mutable") || skip(" static") || skip(" &&") || skip(" &"))
      continue;
  }

  /// Says whether it was a function, whose parameters are then skipped too.
  bool read_scope() {
    if (skip("{anonymous}") || skip("(anonymous namespace)")) return false;
    if (rest_.starts_with("<lambda(")) return read_lambda();
    const auto starts = [&](std::string_view text) { return rest_.starts_with(text); };
    if (starts("(anonymous ") || starts("(lambda") || starts("(unnamed ") || starts("<unnamed ")) {
      take(bracket_size(rest_));
      if (skip("::operator()")) return read_lambda();
      scopes_.emplace_back("(unnamed)");
      return false;
    }
    std::string name(skip("~") ? "~" : "");
    name += take(word_size(rest_));
    if (name == "decltype") skip(" ");
    if (name == "operator") {
      name += take_operator();
    } else if (rest_.starts_with('<')) {
      name += take(bracket_size(rest_));
    }
    const bool has_parameters = !name.empty() && rest_.starts_with('(');
    if (has_parameters) take(bracket_size(rest_));
    const bool is_keyword = name == "decltype" || name == "typeof" || name == "__attribute__";
    scopes_.push_back(std::move(name));
    return has_parameters && !is_keyword;
  }

  bool read_lambda() {
    take(bracket_size(rest_));
    scopes_.emplace_back(lambda_scope);
    return true;
  }

  /// All up to the parameters. The type of a conversion may have parentheses in its template arguments.
  std::string_view take_operator() noexcept {
    if (rest_.starts_with("()")) return take(rest_.find('(', 2));
    return take(rest_.starts_with(' ') ? find_unbracketed(rest_, '(') : rest_.find('('));
  }

  std::string_view rest_;
  std::vector<std::string> scopes_;
};

bool is_auto(std::string_view parameter) noexcept {
  return parameter.starts_with("auto:") || parameter.ends_with(":auto");
}

struct TemplateArgument {
  std::string_view parameter;
  std::string_view value;
  bool shown = false;  ///< The name already has it.
};

/// Reads `T = int; int N = 3; Rest = {char, long}`, whose last values are a pack.
std::vector<TemplateArgument> read_arguments(std::string_view list, char separator) {
  std::vector<TemplateArgument> arguments;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, find_unbracketed(list, separator));
    list.remove_prefix(std::min(list.size(), item.size() + 2));
    const std::size_t equals = item.find(" = ");
    if (equals == no_place) continue;
    std::string_view parameter = item.substr(0, equals);
    std::string_view value = item.substr(equals + 3);
    parameter.remove_prefix(parameter.find_last_of(" .") + 1);
    // GCC also explains each alias in the signature, and only its name tells one from a parameter.
    const bool is_name = word_size(parameter) == parameter.size() || is_auto(parameter);
    if (!is_name || parameter.ends_with("_t")) continue;
    const bool is_pack = separator == ';' ? value.starts_with('{') : value.starts_with('<');
    if (is_pack && bracket_size(value) == value.size() && value.size() >= 2) value = value.substr(1, value.size() - 2);
    arguments.push_back({parameter, value});
  }
  return arguments;
}

/// GCC names a class's parameters, so each is replaced by its value.
void substitute_arguments(std::string& scope, std::vector<TemplateArgument>& arguments) {
  for (std::size_t at = word_size(scope); at < scope.size();) {
    const std::string_view word = std::string_view(scope).substr(at, word_size(std::string_view(scope).substr(at)));
    const auto found = std::ranges::find(arguments, word, &TemplateArgument::parameter);
    if (word.empty() || found == arguments.end()) {
      at += std::max<std::size_t>(word.size(), 1);
      continue;
    }
    const bool is_expanded = scope.compare(at + word.size(), 4, " ...") == 0;
    scope.replace(at, word.size() + (is_expanded ? 4 : 0), found->value);
    at += found->value.size();
    found->shown = true;
  }
}

/// Clang spells out a class's arguments, and then lists them again ahead of the function's own.
void find_shown_arguments(std::string_view scope, std::vector<TemplateArgument>& arguments) {
  scope.remove_prefix(std::min(scope.find('<'), scope.size()));
  for (TemplateArgument& argument : arguments) {
    if (argument.shown) continue;
    const std::size_t at = scope.find(argument.value);
    if (at == no_place) return;
    scope.remove_prefix(at + argument.value.size());
    argument.shown = true;
  }
}

/// Puts those that are left after the scope that they belong to: `auto` parameters to a lambda, others to its function.
void append_arguments(std::vector<std::string>& scopes, const std::vector<TemplateArgument>& arguments) {
  std::size_t function = scopes.size() - 1;
  while (function > 0 && scopes[function] == lambda_scope) --function;
  std::vector<std::string> lists(scopes.size());
  for (const TemplateArgument& argument : arguments) {
    if (argument.shown || argument.value.empty()) continue;
    std::string& list = lists[is_auto(argument.parameter) ? scopes.size() - 1 : function];
    list.append(list.empty() ? "" : ", ").append(argument.value);
  }
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    if (!lists[i].empty()) scopes[i].append(scopes[i].ends_with('<') ? " <" : "<").append(lists[i]) += '>';
  }
}

/// Takes out what only one of the compilers writes, as far as that is plain.
void tidy_arguments(std::string& name) {
  for (const std::string_view noise : {"{anonymous}::", "(anonymous namespace)::", "__cxx11::", "__1::"}) {
    for (std::size_t at = name.find(noise); at != no_place; at = name.find(noise, at)) name.erase(at, noise.size());
  }
  for (std::size_t at = name.find("> >"); at != no_place; at = name.find("> >", at)) name.erase(at + 1, 1);
}

/// The words of template arguments, each once and without its namespace. Past `room` bytes the middle ones give way.
std::string words_of(std::string_view arguments, std::size_t room) {
  std::vector<std::string_view> words;
  std::size_t size = 0;
  while (!arguments.empty()) {
    const std::string_view word = arguments.substr(0, word_size(arguments));
    arguments.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (word.empty() || arguments.starts_with("::") || std::ranges::count(words, word) != 0) continue;
    words.push_back(word);
    size += word.size() + 1;
  }
  while (size > room) {
    const auto middle = words.begin() + std::ssize(words) / 2;
    size -= middle->size() + 1;
    words.erase(middle);
  }
  std::string text;
  for (const std::string_view word : words) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

/// Where a scope's template arguments start, or its size.
std::size_t arguments_start(std::string_view scope) noexcept {
  constexpr std::string_view keyword = "operator";
  const std::size_t from = scope.starts_with(keyword) ? scope.find_first_not_of("<=>", keyword.size()) : 0;
  return std::min(scope.find('<', from), scope.size());
}

/// For a name past the limit. Cutting out its middle could take the class, and would leave brackets that do not pair.
std::string abridged(const std::vector<std::string>& scopes, std::string_view whole) {
  constexpr std::string_view opening = "<...";
  const HashSuffix suffix = hash_suffix(whole);
  std::size_t fixed = suffix.size();
  std::size_t lists = 0;
  for (const std::string& scope : scopes) {
    fixed += arguments_start(scope) + std::string_view("::").size();
    if (arguments_start(scope) < scope.size()) ++lists;
  }
  fixed += lists * opening.size();
  if (fixed > max_name_bytes) return std::string(whole);
  std::size_t room = max_name_bytes - fixed;
  std::string name;
  for (const std::string_view scope : scopes) {
    const std::size_t start = arguments_start(scope);
    name.append(name.empty() ? "" : "::").append(scope.substr(0, start));
    if (start == scope.size()) continue;
    const std::string words = words_of(scope.substr(start), room / lists--);
    room -= std::min(room, words.size() + 1);
    name.append(opening).append(words) += '>';
  }
  return name.append(suffix.data(), suffix.size());
}

}  // namespace

std::string function_name(std::string_view signature, std::uint32_t line) {
  constexpr std::string_view gcc_start = " [with ";
  const std::size_t equals = signature.ends_with(']') ? signature.find(" = ") : no_place;
  const std::size_t list_start = equals == no_place ? no_place : signature.rfind(" [", equals);
  std::vector<std::string> scopes = ScopeReader(signature.substr(0, list_start)).read();
  if (scopes.empty()) return std::string(signature);
  const bool is_lambda = scopes.back() == lambda_scope;
  if (list_start != no_place) {
    std::string_view list = signature.substr(list_start, signature.size() - list_start - 1);
    const bool by_gcc = list.starts_with(gcc_start);
    list.remove_prefix(by_gcc ? gcc_start.size() : 2);
    std::vector<TemplateArgument> arguments = read_arguments(list, by_gcc ? ';' : ',');
    for (std::string& scope : scopes) {
      if (by_gcc) {
        substitute_arguments(scope, arguments);
      } else {
        find_shown_arguments(scope, arguments);
      }
    }
    append_arguments(scopes, arguments);
  }
  if (is_lambda) scopes.back().insert(lambda_scope.size(), ':' + std::to_string(line));
  std::string name;
  for (std::string& scope : scopes) {
    tidy_arguments(scope);
    name.append(name.empty() ? "" : "::").append(scope);
  }
  return name.size() > max_name_bytes ? abridged(scopes, name) : name;
}

}  // namespace observatory::detail
