// Trees of sampled functions. Two entries under one caller are the same function if name, file and line agree.
#pragma once

#include <observatory/snapshot.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/wide.h"

namespace observatory::detail {

/// What stands above the functions that ran outside every phase.
inline constexpr std::string_view outside_name = "(outside every phase)";

using Functions = std::vector<FunctionStats>;

void add_functions(Functions& sum, const Functions& more);

/// Leaves out those that have no time left.
void subtract_functions(Functions& later, const Functions& earlier);

inline Wide sampled_ns(const Functions& functions) noexcept {
  Wide sum = 0;
  for (const FunctionStats& function : functions) sum += function.cpu_ns;
  return sum;
}

/// The time as the innermost function.
inline std::uint64_t own_ns(const FunctionStats& function) noexcept {
  return function.cpu_ns - static_cast<std::uint64_t>(std::min<Wide>(function.cpu_ns, sampled_ns(function.children)));
}

/// Each function once, with its own time under all its callers and no children. The costliest is first.
Functions flat_functions(const Functions& functions);

/// Calls `visit(stack, ns)` for each stack, outermost function first, and gives the rest of `self_ns`. Samples that
/// come to more than `self_ns`, as they may by chance, are scaled down to it.
template <class Visit>
Wide for_each_stack(const Functions& functions, Wide self_ns, Visit visit) {
  const Wide all_ns = sampled_ns(functions);
  Wide rest_ns = self_ns;
  std::vector<const FunctionStats*> stack;
  const auto walk = [&](const auto& again, const Functions& siblings) -> void {
    for (const FunctionStats& function : siblings) {
      stack.push_back(&function);
      const Wide ns = std::min(rest_ns, all_ns > self_ns ? own_ns(function) * self_ns / all_ns : own_ns(function));
      rest_ns -= ns;
      if (ns != 0) visit(std::span<const FunctionStats* const>(stack), ns);
      again(again, function.children);
      stack.pop_back();
    }
  };
  walk(walk, functions);
  return rest_ns;
}

}  // namespace observatory::detail
