#include "recorder/stacks/stack_trees.h"

#include <algorithm>

#include "recorder/stacks/function_names.h"

namespace observatory::detail {
namespace {

constexpr std::size_t max_function_entries = 10'000;

}  // namespace

void StackTrees::add(std::uint64_t key, std::span<const std::uint32_t> stack, std::uint64_t weight) {
  std::vector<Entry*> entries{&roots_[key]};
  for (const std::uint32_t function : stack) {
    std::vector<Entry>& siblings = entries.back()->children;
    auto entry = std::ranges::find(siblings, function, &Entry::function);
    const bool overflows = entry == siblings.end() && entry_count_ >= max_function_entries;
    if (overflows) entry = std::ranges::find(siblings, FunctionNames::overflow, &Entry::function);
    if (entry == siblings.end()) {
      entry = siblings.insert(entry, {overflows ? FunctionNames::overflow : function});
      ++entry_count_;
    }
    entries.push_back(&*entry);
    if (overflows) break;
  }
  for (Entry* entry : entries) entry->weight += weight;
}

StackTrees::Listing StackTrees::list(std::uint64_t FunctionStats::*field) const {
  Listing all;
  for (const auto& [key, root] : roots_) all[key] = children_of(root, field);
  return all;
}

Functions StackTrees::children_of(const Entry& parent, std::uint64_t FunctionStats::*field) {
  Functions functions;
  for (const Entry& entry : parent.children) {
    FunctionStats& function = functions.emplace_back(function_names().describe(entry.function));
    function.*field = entry.weight;
    function.children = children_of(entry, field);
  }
  return functions;
}

}  // namespace observatory::detail
