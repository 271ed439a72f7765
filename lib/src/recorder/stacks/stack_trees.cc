#include "recorder/stacks/stack_trees.h"

#include <algorithm>
#include <array>

#include "base/hash_index.h"

namespace observatory::detail {
namespace {

// A stack is frequent if it is so many of a round of samples. A function with 1% has twenty.
constexpr std::uint32_t frequent_count = 6;
constexpr std::size_t samples_per_round = 2000;
// In multiples of the usual number of entries. The last part is kept for functions without their callers.
constexpr std::size_t most_entries_with_callers = 2;
constexpr std::size_t most_entries_in_all = 6;
constexpr auto outer_calls_kept = std::to_array<std::size_t>({32, 24, 16, 12, 8, 6, 4, 3, 2, 1, 0});

}  // namespace

void StackTrees::add(std::uint64_t key, std::span<const std::uint32_t> stack, std::uint64_t weight) {
  FunctionNumbers shorter;
  if (entry_count_ >= usual_entries_ && !stack.empty()) stack = shorter = shortened(key, stack);
  std::vector<Entry*> entries{&roots_[key]};
  for (const std::uint32_t function : stack) {
    std::vector<Entry>& siblings = entries.back()->children;
    auto entry = std::ranges::find(siblings, function, &Entry::function);
    if (entry == siblings.end()) {
      entry = siblings.insert(entry, {function});
      ++entry_count_;
    }
    entries.push_back(&*entry);
  }
  for (Entry* entry : entries) entry->weight += weight;
}

FunctionNumbers StackTrees::shortened(std::uint64_t key, std::span<const std::uint32_t> stack) {
  if (++recent_samples_ % samples_per_round == 0) recent_counts_.clear();
  if (admits(key, stack, most_entries_with_callers)) return {stack.begin(), stack.end()};
  FunctionNumbers shorter;
  for (const bool keeps_innermost : {true, false}) {
    for (const std::size_t outer_calls : outer_calls_kept) {
      if (outer_calls >= stack.size() || (keeps_innermost && outer_calls != 0 && outer_calls + 1 == stack.size()))
        continue;
      shorter.assign(stack.data(), stack.data() + outer_calls);
      shorter.push_back(FunctionNames::overflow);
      if (keeps_innermost) shorter.push_back(stack.back());
      if (admits(key, shorter, outer_calls == 0 ? most_entries_in_all : most_entries_with_callers)) return shorter;
    }
  }
  return shorter;
}

bool StackTrees::admits(std::uint64_t key, std::span<const std::uint32_t> stack, std::size_t most_entries) {
  const Entry* entry = &roots_[key];
  // Without its callers, a function counts over all keys.
  std::uint64_t hash = stack.front() == FunctionNames::overflow ? 0 : mix(1, key);
  for (const std::uint32_t function : stack) {
    hash = mix(hash, function);
    if (entry == nullptr) continue;
    const auto child = std::ranges::find(entry->children, function, &Entry::function);
    entry = child == entry->children.end() ? nullptr : &*child;
  }
  return entry != nullptr || (entry_count_ < most_entries * usual_entries_ && ++recent_counts_[hash] >= frequent_count);
}

std::uint64_t StackTrees::unsettled_weight(std::uint64_t key) const noexcept {
  const auto root = roots_.find(key);
  return root == roots_.end() ? 0 : root->second.weight - root->second.settled_weight;
}

void StackTrees::settle(std::uint64_t key, double factor) noexcept {
  if (const auto root = roots_.find(key); root != roots_.end()) settle(root->second, factor);
}

void StackTrees::settle(Entry& entry, double factor) noexcept {
  std::uint64_t own = entry.weight - entry.settled_weight;
  if (own == 0) return;
  for (Entry& child : entry.children) {
    const std::uint64_t before = child.settled_weight;
    own -= child.weight - before;
    settle(child, factor);
    entry.settled_weight += child.weight - before;
  }
  entry.weight = entry.settled_weight += static_cast<std::uint64_t>(static_cast<double>(own) * factor);
}

StackTrees::Listing StackTrees::list(std::uint64_t FunctionStats::*field) const {
  Listing all;
  for (const auto& [key, root] : roots_) all[key] = children_of(root, field);
  return all;
}

Functions StackTrees::children_of(const Entry& parent, std::uint64_t FunctionStats::*field) {
  Functions functions;
  for (const Entry& entry : parent.children) {
    if (entry.weight == 0) continue;
    FunctionStats& function = functions.emplace_back(function_names().describe(entry.function));
    function.*field = entry.weight;
    function.children = children_of(entry, field);
  }
  return functions;
}

}  // namespace observatory::detail
