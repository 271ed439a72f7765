// The words that the dump's writer and reader agree on. The keys of a phase's figures are in model/measures.h.
#pragma once

#include <array>
#include <string_view>

namespace observatory::detail {

inline constexpr std::string_view dump_format = "observatory";
/// Within a version keys are only added, and none changes its meaning.
inline constexpr unsigned dump_version = 1;

/// By Ended.
inline constexpr std::array<std::string_view, 4> ended_words{"", "exit", "running", "abrupt"};

}  // namespace observatory::detail
