// Each target checks what its parser gives against a rule or a simpler model, and aborts where they differ.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace fuzz {

void guard(std::string_view input);
void query(std::string_view input);
void filter(std::string_view input);
void address(std::string_view input);
void names(std::string_view input);
void dump(std::string_view input);
void box(std::string_view input);
void input(std::string_view bytes);

inline void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "Broken: %s\n", rule);
  std::abort();
}

/// Fit for a terminal, whatever the client sent.
inline void require_printable(std::string_view message) {
  require(message.size() < 400, "a message is short");
  for (const char c : message) require(c >= ' ' && c <= '~', "a message is printable");
}

}  // namespace fuzz
