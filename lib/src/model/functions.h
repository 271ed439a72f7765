// Trees of sampled functions. Two entries under one caller are the same function if name, file and line agree.
#pragma once

#include <observatory/snapshot.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "model/saturation.h"

namespace observatory::detail {

/// What stands above the functions that ran outside every phase.
inline constexpr std::string_view outside_name = "(outside every phase)";

/// The time that those are of.
inline double outside_and_unmarked_ns(const Snapshot& snapshot) noexcept {
  return snapshot.outside_ns + snapshot.unmarked_cpu_ns;
}

using Functions = std::vector<FunctionStats>;

using WeightField = std::uint64_t FunctionStats::*;

struct FunctionWeight {
  std::string_view key;  ///< In a dump.
  WeightField field;
};

/// All but `growth_bytes`, which has a sign. Each kind of tree has some of them.
inline constexpr auto function_weights = std::to_array<FunctionWeight>({
    {"cpu_ns", &FunctionStats::cpu_ns},
    {"blocked_ns", &FunctionStats::blocked_ns},
    {"allocated_bytes", &FunctionStats::allocated_bytes},
    {"live_bytes", &FunctionStats::live_bytes},
});
using FunctionWeights = std::span<const FunctionWeight>;
inline constexpr FunctionWeights cpu_weights = std::span(function_weights).first(1);
inline constexpr FunctionWeights wait_weights = std::span(function_weights).subspan(1, 1);
inline constexpr FunctionWeights heap_weights = std::span(function_weights).last(2);
/// Those of a heap in a span in which it was not sampled. Frees are seen then, and allocations are not.
inline constexpr FunctionWeights unsampled_heap_weights = heap_weights.last(1);

/// Leaves the children alone.
void add_weights(FunctionStats& sum, const FunctionStats& more) noexcept;

void add_functions(Functions& sum, const Functions& more);

/// Leaves out those that have no weight left. Live bytes stay the later ones.
void subtract_functions(Functions& later, const Functions& earlier);

inline double sampled_weight(const Functions& functions, WeightField field) noexcept {
  double sum = 0;
  for (const FunctionStats& function : functions) sum += function.*field;
  return sum;
}

inline double sampled_ns(const Functions& functions) noexcept {
  return sampled_weight(functions, &FunctionStats::cpu_ns);
}

/// The weight as the innermost function.
inline std::uint64_t own_weight(const FunctionStats& function, WeightField field) noexcept {
  return function.*field - std::min(function.*field, saturated(sampled_weight(function.children, field)));
}

inline std::uint64_t own_ns(const FunctionStats& function) noexcept {
  return own_weight(function, &FunctionStats::cpu_ns);
}

/// Each function once, with its own weights under all its callers and no children. The heaviest by `field` is first.
Functions flat_functions(const Functions& functions, WeightField field = &FunctionStats::cpu_ns);

/// Calls `visit(stack, ns)` for each stack, outermost function first, and gives the rest of `self_ns`. Samples that
/// come to more than `self_ns`, as they may by chance, are scaled down to it.
template <class Visit>
double for_each_stack(const Functions& functions, double self_ns, Visit visit,
                      WeightField field = &FunctionStats::cpu_ns) {
  const double all_ns = sampled_weight(functions, field);
  double rest_ns = self_ns;
  std::vector<const FunctionStats*> stack;
  const auto walk = [&](const auto& again, const Functions& siblings) -> void {
    for (const FunctionStats& function : siblings) {
      stack.push_back(&function);
      const double own = own_weight(function, field);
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
