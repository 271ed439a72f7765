// Trees of sampled functions. Two entries under one caller are the same function if name, file and line agree.
#pragma once

#include <observatory/snapshot.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "model/saturation.h"

namespace observatory::detail {

/// What stands above the functions that ran outside every phase.
inline constexpr std::string_view outside_name = "(outside every phase)";

using Functions = std::vector<FunctionStats>;

void add_functions(Functions& sum, const Functions& more);

/// Leaves out those that have no time left.
void subtract_functions(Functions& later, const Functions& earlier);

inline double sampled_ns(const Functions& functions) noexcept {
  double sum = 0;
  for (const FunctionStats& function : functions) sum += function.cpu_ns;
  return sum;
}

/// The time as the innermost function.
inline std::uint64_t own_ns(const FunctionStats& function) noexcept {
  return function.cpu_ns - std::min(function.cpu_ns, saturated(sampled_ns(function.children)));
}

/// Each function once, with its own time under all its callers and no children. The costliest is first.
Functions flat_functions(const Functions& functions);

/// Calls `visit(stack, ns)` for each stack, outermost function first, and gives the rest of `self_ns`. Samples that
/// come to more than `self_ns`, as they may by chance, are scaled down to it.
template <class Visit>
double for_each_stack(const Functions& functions, double self_ns, Visit visit) {
  const double all_ns = sampled_ns(functions);
  double rest_ns = self_ns;
  std::vector<const FunctionStats*> stack;
  const auto walk = [&](const auto& again, const Functions& siblings) -> void {
    for (const FunctionStats& function : siblings) {
      stack.push_back(&function);
      const double own = own_ns(function);
      const double ns = std::min(rest_ns, all_ns > self_ns ? std::floor(own * self_ns / all_ns) : own);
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
