#include "recorder/stacks/program_stack.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace observatory::detail {
namespace {

/// Templates and inline functions are in the program's own modules, and so is all of a static library.
bool is_named_as_standard(const FunctionStats& function) noexcept {
  constexpr std::array<std::string_view, 4> starts{"std::", "__", "operator new", "pthread_"};
  return function.file.find("/include/c++/") != std::string::npos ||
         std::ranges::any_of(starts, [&](std::string_view start) { return function.name.starts_with(start); });
}

}  // namespace

FunctionNumbers program_stack_of(SampledStack stack, const Path& path) {
  const std::span frames(stack.frames.data(), stack.depth);
  const auto first = std::ranges::find_if_not(frames, obs_detail_profiler.is_standard_library, &CodePlace::module);
  if (first != frames.end()) {
    stack.depth = static_cast<std::uint32_t>(frames.end() - first);
    std::rotate(frames.begin(), first, frames.end());
  }
  FunctionNames& names = function_names();
  FunctionNumbers numbers = names.numbers_of(stack, path);
  while (numbers.size() > 1 && is_named_as_standard(names.describe(numbers.back()))) numbers.pop_back();
  return numbers;
}

}  // namespace observatory::detail
