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

void flatten_functions(const Functions& functions, Functions& flat, FunctionIndex& index) {
  for (const FunctionStats& function : functions) {
    if (const std::uint64_t ns = own_ns(function)) {
      const auto [place, added] = index.emplace(key_of(function), flat.size());
      if (added) flat.push_back({function.name, function.file, function.line});
      flat[place->second].cpu_ns = saturating_sum(flat[place->second].cpu_ns, ns);
    }
    flatten_functions(function.children, flat, index);
  }
}

}  // namespace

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
    same.cpu_ns = saturating_sum(same.cpu_ns, function.cpu_ns);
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
    function.cpu_ns -= std::min(function.cpu_ns, before.cpu_ns);
    if (function.cpu_ns != 0) subtract_functions(function.children, before.children);
  }
  std::erase_if(later, [](const FunctionStats& function) { return function.cpu_ns == 0; });
}

Functions flat_functions(const Functions& functions) {
  Functions flat;
  FunctionIndex index;
  flatten_functions(functions, flat, index);
  std::ranges::stable_sort(flat, std::greater(), &FunctionStats::cpu_ns);
  return flat;
}

}  // namespace observatory::detail
