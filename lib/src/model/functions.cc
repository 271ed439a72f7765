#include "model/functions.h"

#include <functional>
#include <map>
#include <string_view>
#include <tuple>

#include "model/saturation.h"

namespace observatory::detail {
namespace {

using FunctionKey = std::tuple<std::uint32_t, std::string_view, std::string_view>;
using FunctionIndex = std::map<FunctionKey, std::size_t>;

FunctionKey key_of(const FunctionStats& function) noexcept { return {function.line, function.name, function.file}; }

FunctionIndex index_functions(const Functions& functions) {
  FunctionIndex index;
  for (std::size_t i = 0; i < functions.size(); ++i) index.emplace(key_of(functions[i]), i);
  return index;
}

bool has_weight(const FunctionStats& function) noexcept {
  const auto is_set = [&](const FunctionWeight& weight) { return function.*weight.field != 0; };
  return function.growth_bytes != 0 || std::ranges::any_of(function_weights, is_set);
}

// Only a made-up dump can wrap around.
void add_growth(FunctionStats& function, std::int64_t bytes, int sign) noexcept {
  function.growth_bytes = static_cast<std::int64_t>(function.growth_bytes + sign * static_cast<std::uint64_t>(bytes));
}

void flatten_functions(const Functions& functions, Functions& flat, FunctionIndex& index) {
  for (const FunctionStats& function : functions) {
    FunctionStats own{.growth_bytes = function.growth_bytes};
    for (const FunctionWeight& weight : function_weights) own.*weight.field = own_weight(function, weight.field);
    for (const FunctionStats& child : function.children) add_growth(own, child.growth_bytes, -1);
    if (has_weight(own)) {
      const auto [place, added] = index.emplace(key_of(function), flat.size());
      if (added) flat.push_back({function.name, function.file, function.line});
      add_weights(flat[place->second], own);
    }
    flatten_functions(function.children, flat, index);
  }
}

}  // namespace

void add_weights(FunctionStats& sum, const FunctionStats& more) noexcept {
  for (const auto& [key, field] : function_weights) sum.*field = saturating_sum(sum.*field, more.*field);
  add_growth(sum, more.growth_bytes, 1);
}

void add_functions(Functions& sum, const Functions& more) {
  if (more.empty()) return;
  // The index points into the entries, so they must not move.
  sum.reserve(sum.size() + more.size());
  const FunctionIndex index = index_functions(sum);
  for (const FunctionStats& function : more) {
    const auto known = index.find(key_of(function));
    if (known == index.end()) {
      sum.push_back(function);
      continue;
    }
    FunctionStats& same = sum[known->second];
    add_weights(same, function);
    add_functions(same.children, function.children);
  }
}

void subtract_functions(Functions& later, const Functions& earlier) {
  if (earlier.empty()) return;
  const FunctionIndex index = index_functions(earlier);
  for (FunctionStats& function : later) {
    const auto known = index.find(key_of(function));
    if (known == index.end()) continue;
    const FunctionStats& before = earlier[known->second];
    for (const auto& [key, field] : function_weights) {
      if (field != &FunctionStats::live_bytes) function.*field -= std::min(function.*field, before.*field);
    }
    add_growth(function, before.growth_bytes, -1);
    if (has_weight(function)) subtract_functions(function.children, before.children);
  }
  std::erase_if(later, std::not_fn(has_weight));
}

Functions flat_functions(const Functions& functions, WeightField field) {
  Functions flat;
  FunctionIndex index;
  flatten_functions(functions, flat, index);
  std::ranges::stable_sort(flat, std::greater(), field);
  return flat;
}

}  // namespace observatory::detail
