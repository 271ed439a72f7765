#include "input/function_limit.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "model/functions.h"
#include "model/overflow.h"
#include "model/saturation.h"
#include "model/tree_walk.h"

namespace observatory::cli {
namespace {

using detail::Functions;

template <class AnySnapshot, class Visit>
void for_each_function_tree(AnySnapshot& snapshot, Visit visit) {
  visit(snapshot.outside_functions);
  for (auto* siblings : detail::sibling_lists(snapshot.phases)) {
    for (auto& phase : *siblings) visit(phase.functions);
  }
}

/// Leaves out those named `(overflow)`.
template <class Visit>
void for_each_function(const Functions& functions, const Visit& visit) {
  for (const FunctionStats& function : functions) {
    if (function.name != detail::overflow_text) visit(function);
    for_each_function(function.children, visit);
  }
}

template <class Visit>
void for_each_function(const Snapshot& snapshot, const Visit& visit) {
  for_each_function_tree(snapshot, [&](const Functions& functions) { for_each_function(functions, visit); });
}

void fold_cheap_functions(Functions& functions, std::uint64_t most_ns) {
  Functions kept;
  double rest_ns = 0;
  for (FunctionStats& function : functions) {
    if (function.cpu_ns <= most_ns || function.name == detail::overflow_text) {
      rest_ns += function.cpu_ns;
    } else {
      fold_cheap_functions(kept.emplace_back(std::move(function)).children, most_ns);
    }
  }
  if (rest_ns != 0) kept.push_back({.name = std::string(detail::overflow_text), .cpu_ns = detail::saturated(rest_ns)});
  functions = std::move(kept);
}

}  // namespace

std::size_t count_functions(const Snapshot& snapshot) {
  std::size_t count = 0;
  for_each_function(snapshot, [&](const FunctionStats&) { ++count; });
  return count;
}

std::size_t keep_costliest_functions(Snapshot& snapshot, std::size_t limit) {
  std::vector<std::uint64_t> costs_ns;
  for_each_function(snapshot, [&](const FunctionStats& function) { costs_ns.push_back(function.cpu_ns); });
  if (costs_ns.size() <= limit) return 0;
  const auto first_to_go = costs_ns.begin() + static_cast<std::ptrdiff_t>(limit);
  std::ranges::nth_element(costs_ns, first_to_go, std::greater());
  for_each_function_tree(snapshot, [&](Functions& functions) { fold_cheap_functions(functions, *first_to_go); });
  return costs_ns.size() - count_functions(snapshot);
}

}  // namespace observatory::cli
