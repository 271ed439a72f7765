#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/functions.h"
#include "recorder/stacks/function_names.h"

namespace observatory::detail {

/// Sums the weights of call stacks in a tree for each key, in bounded memory.
///
/// No entry is ever removed, since a window would then be wrong. Instead, once the usual number are taken, a stack gets
/// new ones only when it is frequent. One that is not loses its middle to "(overflow)", until what is left is frequent,
/// and in the end its innermost function too. Threads: any, under the slow features' lock. The child of a fork() must
/// drop it without freeing it.
class StackTrees {
 public:
  using Listing = std::unordered_map<std::uint64_t, Functions>;

  explicit StackTrees(std::size_t usual_entries = 10'000) noexcept : usual_entries_(usual_entries) {}

  /// Takes one sample. `stack` is from FunctionNames::numbers_of().
  void add(std::uint64_t key, std::span<const std::uint32_t> stack, std::uint64_t weight);

  /// The tree of each key, with its weights in `field`.
  [[nodiscard]] Listing list(std::uint64_t FunctionStats::*field) const;

  /// What has been added under `key` since it was last settled.
  [[nodiscard]] std::uint64_t unsettled_weight(std::uint64_t key) const noexcept;
  /// Multiplies that by `factor`, for good.
  void settle(std::uint64_t key, double factor) noexcept;

  /// Frees what only add() needs.
  void forget_frequencies() noexcept { recent_counts_ = decltype(recent_counts_)(); }

 private:
  struct Entry {
    std::uint32_t function = 0;
    std::uint64_t weight = 0;
    std::uint64_t settled_weight = 0;
    std::vector<Entry> children{};
  };

  FunctionNumbers shortened(std::uint64_t key, std::span<const std::uint32_t> stack);
  bool admits(std::uint64_t key, std::span<const std::uint32_t> stack, std::size_t most_entries);
  static void settle(Entry& entry, double factor) noexcept;
  static Functions children_of(const Entry& parent, std::uint64_t FunctionStats::*field);

  std::size_t usual_entries_;
  std::size_t entry_count_ = 0;
  std::unordered_map<std::uint64_t, Entry> roots_;
  std::unordered_map<std::uint64_t, std::uint32_t> recent_counts_;  // Of stacks that lack entries, by their hashes.
  std::size_t recent_samples_ = 0;
};

}  // namespace observatory::detail
