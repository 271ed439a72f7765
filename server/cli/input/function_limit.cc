#include "input/function_limit.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "model/excess.h"
#include "model/functions.h"
#include "model/overflow.h"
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

void append_costs(const Functions& functions, std::vector<std::uint64_t>& costs_ns) {
  for (const FunctionStats& function : functions) {
    if (function.name != detail::overflow_text) costs_ns.push_back(function.cpu_ns);
    append_costs(function.children, costs_ns);
  }
}

std::vector<std::uint64_t> function_costs_ns(const Snapshot& snapshot) {
  std::vector<std::uint64_t> costs_ns;
  for_each_function_tree(snapshot, [&](const Functions& functions) { append_costs(functions, costs_ns); });
  return costs_ns;
}

void fold_cheap_functions(Functions& functions, std::uint64_t most_ns) {
  Functions kept;
  detail::Wide rest_ns = 0;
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

std::size_t count_functions(const Snapshot& snapshot) { return function_costs_ns(snapshot).size(); }

std::size_t keep_costliest_functions(Snapshot& snapshot, std::size_t limit) {
  std::vector<std::uint64_t> costs_ns = function_costs_ns(snapshot);
  if (costs_ns.size() <= limit) return 0;
  const auto first_to_go = costs_ns.begin() + static_cast<std::ptrdiff_t>(limit);
  std::ranges::nth_element(costs_ns, first_to_go, std::greater());
  for_each_function_tree(snapshot, [&](Functions& functions) { fold_cheap_functions(functions, *first_to_go); });
  return costs_ns.size() - count_functions(snapshot);
}

}  // namespace observatory::cli
