#pragma once

#include <observatory/zone.h>

#include "lexer.h"

namespace demo {

/// The names of the classes and functions that `tokens` define. It goes by braces and a few keywords, which is
/// enough for an outline and accepts any input.
Tokens parse(const Tokens& tokens, observatory::Zone& zone);

}  // namespace demo
