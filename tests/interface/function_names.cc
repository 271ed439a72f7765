// Each function here says which name OBS_FUNCTION() must give it, as a regular expression. It prints those, and the
// report at exit has the names that they got.
#include <observatory/phase.h>

#include <cstdio>
#include <map>
#include <string>
#include <type_traits>

#define EXPECT_NAME(name) \
  std::puts(name);        \
  OBS_FUNCTION()

namespace {

int plain(int /*unused*/ = 0) {
  EXPECT_NAME("plain");
  return 0;
}

}  // namespace

namespace syntax {

struct Parser {
  Parser() { EXPECT_NAME("syntax::Parser::Parser"); }
  ~Parser() { EXPECT_NAME("syntax::Parser::~Parser"); }
  const char* parse(const std::string& /*unused*/) const& noexcept {
    EXPECT_NAME("syntax::Parser::parse");
    [] { EXPECT_NAME("syntax::Parser::parse::lambda:[0-9]+"); }();
    return "";
  }
  void operator()(int /*unused*/) { EXPECT_NAME("syntax::Parser::operator\\(\\)"); }
  void operator[](int /*unused*/) { EXPECT_NAME("syntax::Parser::operator\\[\\]"); }
  void operator<(int /*unused*/) { EXPECT_NAME("syntax::Parser::operator<"); }
  void operator>>(int /*unused*/) { EXPECT_NAME("syntax::Parser::operator>>"); }
  template <class Value>
  void operator<<(Value /*unused*/) {
    EXPECT_NAME("syntax::Parser::operator<< <char>");
  }
  explicit operator bool() const {
    EXPECT_NAME("syntax::Parser::operator bool");
    return true;
  }
};

}  // namespace syntax

struct Node {};

template <class Item>
struct Box {
  static void fill(const char* name) { EXPECT_NAME(name); }
  template <class Other>
  static Box<Other> convert() {
    EXPECT_NAME("Box<int>::convert<int>");
    return {};
  }
};

template <class Item, int size>
std::enable_if_t<(size > 1), Item> sum(const char* name, const std::string& /*unused*/ = {},
                                       std::size_t /*unused*/ = 0) {
  EXPECT_NAME(name);
  return {};
}

template <class... Items>
auto pack([[maybe_unused]] Items... items) -> decltype(plain(sizeof...(items))) {
  EXPECT_NAME("pack<int, char>");
#ifdef __clang__  // It does not give a function's template arguments in a lambda's signature.
  [] { EXPECT_NAME("pack::lambda:[0-9]+"); }();
#else
  [] { EXPECT_NAME("pack<int, char>::lambda:[0-9]+"); }();
#endif
  return 0;
}

struct Left {};
struct Right {};
template <class Item>
using Nest = std::map<std::basic_string<char32_t>, std::map<std::basic_string<char16_t>, Item>>;
/// What tells two of these apart is in the middle of a name of well over 256 bytes.
template <class Side>
using Long = std::map<Nest<Nest<Nest<Side>>>, Nest<Nest<Nest<int>>>>;

int (*handler_for(char /*unused*/))(int) {
  EXPECT_NAME("handler_for");
  return plain;
}

void by_its_own_name() {
  std::puts("by_its_own_name");
  OBS_PHASE(__func__);
}

int main() {
  plain();
  {
    syntax::Parser parser;
    parser.parse("");
    parser(1);
    parser[1];
    parser < 1;
    parser >> 1;
    parser << 'a';
    static_cast<void>(static_cast<bool>(parser));
  }
  Box<int>::fill("Box<int>::fill");
  Box<Box<Box<Node>>>::fill("Box<Box<Box<Node>>>::fill");
  Box<Long<Left>>::fill("Box<[.]{3}map basic_string char32_t [a-z_0-9 ]*Left[a-z_ ]*>::fill #[0-9a-f]{10}");
  Box<Long<Right>>::fill("Box<[.]{3}map basic_string char32_t [a-z_0-9 ]*Right[a-z_ ]*>::fill #[0-9a-f]{10}");
  Box<int>::convert<int>();
  sum<int, 2>("sum<int, 2>");
  sum<double, 3>("sum<double, 3>");
  pack(1, 'a');
  handler_for('a');
  by_its_own_name();
  [] { EXPECT_NAME("main::lambda:[0-9]+"); }();
  [state = 0]() mutable {
    EXPECT_NAME("main::lambda:[0-9]+");
    ++state;
  }();
  const auto generic = [](auto /*unused*/, const char* name) { EXPECT_NAME(name); };
  generic(1, "main::lambda:[0-9]+<int>");
  generic('a', "main::lambda:[0-9]+<char>");
  struct Local {
    static void run() { EXPECT_NAME("main::Local::run"); }
  };
  Local::run();
}
