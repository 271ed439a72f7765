#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "features/heap/heap_samples.h"
#include "recorder/stacks/function_names.h"
#include "recorder/stacks/stack_trees.h"

namespace observatory::detail {

using HeapByPath = std::unordered_map<std::uint32_t, HeapStats>;

/// Names the stacks of the picked blocks, and sums them by path. Threads: any, under the slow features' lock.
class HeapSums {
 public:
  /// Takes in what is new. It reads the program's files, so it is for the library's own threads.
  void update(HeapSamples& samples);

  /// What is live now, of the blocks that update() has seen.
  [[nodiscard]] HeapByPath list(bool with_functions) const;

 private:
  struct NamedSite {
    const HeapSite* site = nullptr;  ///< Null while that number is not in use.
    FunctionNumbers stack{};
  };

  std::vector<NamedSite> sites_;
  std::unordered_map<std::uint32_t, std::uint64_t> allocated_bytes_;
  StackTrees allocated_;
};

}  // namespace observatory::detail
