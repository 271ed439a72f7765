#include "input/function_limit.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "model/functions.h"
#include "model/overflow.h"
#include "model/tree_walk.h"

namespace observatory::cli {
namespace {

using detail::Functions;

template <class AnySnapshot, class Visit>
void for_each_function_tree(AnySnapshot& snapshot, Visit visit) {
  const auto visit_all = [&](auto& functions, auto& waits, auto& heap) {
    visit(functions);
    for (auto& wait : waits) visit(wait.functions);
    if (heap) visit(heap->functions);
  };
  visit_all(snapshot.outside_functions, snapshot.outside_waits, snapshot.outside_heap);
  for (auto* siblings : detail::sibling_lists(snapshot.phases)) {
    for (auto& phase : *siblings) visit_all(phase.functions, phase.waits, phase.heap);
  }
}

/// Ranks the entries of all trees together: a sample of time is about twenty times as large as one of bytes.
double cost_of(const FunctionStats& function) noexcept {
  constexpr double ns_per_byte = 20;
  return static_cast<double>(function.cpu_ns) + function.blocked_ns +
         ns_per_byte * (static_cast<double>(function.allocated_bytes) + function.live_bytes);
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

void fold_cheap_functions(Functions& functions, double most) {
  Functions kept;
  FunctionStats rest{std::string(detail::overflow_text)};
  for (FunctionStats& function : functions) {
    if (cost_of(function) <= most || function.name == detail::overflow_text) {
      detail::add_weights(rest, function);
    } else {
      fold_cheap_functions(kept.emplace_back(std::move(function)).children, most);
    }
  }
  if (cost_of(rest) != 0) kept.push_back(std::move(rest));
  functions = std::move(kept);
}

}  // namespace

std::size_t count_functions(const Snapshot& snapshot) {
  std::size_t count = 0;
  for_each_function(snapshot, [&](const FunctionStats&) { ++count; });
  return count;
}

std::size_t keep_costliest_functions(Snapshot& snapshot, std::size_t limit) {
  std::vector<double> costs;
  for_each_function(snapshot, [&](const FunctionStats& function) { costs.push_back(cost_of(function)); });
  if (costs.size() <= limit) return 0;
  const auto first_to_go = costs.begin() + static_cast<std::ptrdiff_t>(limit);
  std::ranges::nth_element(costs, first_to_go, std::greater());
  for_each_function_tree(snapshot, [&](Functions& functions) { fold_cheap_functions(functions, *first_to_go); });
  return costs.size() - count_functions(snapshot);
}

}  // namespace observatory::cli
