// A comparison for people, for a pull request and for programs.
#pragma once

#include <string>

#include "diff/comparison.h"

namespace observatory::cli {

std::string as_text(const Comparison& comparison);
std::string as_markdown(const Comparison& comparison);
std::string as_json(const Comparison& comparison);

}  // namespace observatory::cli
