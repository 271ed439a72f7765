#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/functions.h"

namespace observatory::detail {

/// Sums the weights of call stacks in a tree for each key, in bounded memory. Threads: any, under the slow features'
/// lock. The child of a fork() must drop it without freeing it.
class StackTrees {
 public:
  using Listing = std::unordered_map<std::uint64_t, Functions>;

  /// `stack` is from FunctionNames::numbers_of().
  void add(std::uint64_t key, std::span<const std::uint32_t> stack, std::uint64_t weight);

  /// The tree of each key, with its weights in `field`.
  [[nodiscard]] Listing list(std::uint64_t FunctionStats::*field) const;

 private:
  struct Entry {
    std::uint32_t function = 0;
    std::uint64_t weight = 0;
    std::vector<Entry> children{};
  };

  static Functions children_of(const Entry& parent, std::uint64_t FunctionStats::*field);

  std::unordered_map<std::uint64_t, Entry> roots_;
  std::size_t entry_count_ = 0;
};

}  // namespace observatory::detail
