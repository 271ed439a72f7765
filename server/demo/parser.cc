#include "parser.h"

#include <observatory/metrics.h>
#include <observatory/phase.h>

#include <cstddef>
#include <utility>

namespace demo {
namespace {

enum class Scope { block, type, function };

/// What the tokens before a `{` say about it.
struct Head {
  Scope opens = Scope::block;
  std::string_view name{};
};

class Parser {
 public:
  Parser(const Tokens& tokens, observatory::Zone& zone) : tokens_(tokens), names_(zone.resource()) {}

  Tokens run() && {
    while (next_ < tokens_.size()) parse_body(0, false);
    return std::move(names_);
  }

 private:
  /// Consumes tokens through the brace that closes this scope. The `head_tokens` before it count as its own.
  void parse_body(std::size_t head_tokens, bool in_function) {
    constexpr int deepest = 100;  // No input may exhaust the stack.
    ++depth_;
    std::size_t own_tokens = head_tokens;
    std::size_t statement = next_;
    for (int blocks = 1; blocks > 0 && next_ < tokens_.size();) {
      const char mark = tokens_[next_++].front();
      if (mark != ';' && mark != '{' && mark != '}') continue;
      const Head head = mark == '{' && depth_ < deepest ? read_head(statement, in_function) : Head{};
      if (head.opens == Scope::block) {
        blocks += (mark == '{' ? 1 : 0) - (mark == '}' ? 1 : 0);
        own_tokens += next_ - statement;
      } else {
        parse_definition(head, next_ - statement);
      }
      statement = next_;
    }
    // One counter, told apart by the phase that is open: "class", "function" or "parse" itself.
    OBS_PHASE_COUNT("tokens", own_tokens + next_ - statement);
    --depth_;
  }

  void parse_definition(const Head& head, std::size_t head_tokens) {
    names_.push_back(head.name);
    if (head.opens == Scope::type) {
      OBS_PHASE("class");
      parse_body(head_tokens, false);
    } else {
      OBS_PHASE("function");
      parse_body(head_tokens, true);
    }
  }

  [[nodiscard]] Head read_head(std::size_t first, bool in_function) const {
    Head head;
    for (std::size_t i = first; i + 1 < next_; ++i) {
      const std::string_view token = tokens_[i];
      if (token == "namespace" || token == "enum") return {};
      if (token == "class" || token == "struct" || token == "union") head = {Scope::type, tokens_[i + 1]};
      if (token == "(" && i > first) return in_function ? Head{} : Head{Scope::function, tokens_[i - 1]};
    }
    return head;
  }

  const Tokens& tokens_;
  Tokens names_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

Tokens parse(const Tokens& tokens, observatory::Zone& zone) {
  OBS_PHASE("parse");
  return Parser(tokens, zone).run();
}

}  // namespace demo
