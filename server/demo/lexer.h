#pragma once

#include <observatory/zone.h>

#include <memory_resource>
#include <string_view>
#include <vector>

namespace demo {

/// Each token points into the source.
using Tokens = std::pmr::vector<std::string_view>;

/// Words, literals and single punctuation marks. Comments and preprocessor lines are dropped.
Tokens lex(std::string_view source, observatory::Zone& zone);

bool is_word_byte(char byte);

}  // namespace demo
