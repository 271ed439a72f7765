#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace observatory::detail {

/// Where a sample fell among the calls of its path on its thread.
struct PlaceInCall {
  std::uint64_t calls_before = 0;
  std::int64_t offset_ns = 0;  ///< From the start of its call.
};

/// Finds the paths whose calls keep step with the kernel's tick, so that a timer's samples fall at a few fixed offsets
/// into them. Threads: one at a time.
class LoopsInStep {
 public:
  /// Takes a sample that stands for `cpu_ns`, and says whether its path is in step.
  bool add(std::uint32_t path, std::uint32_t thread, PlaceInCall place, std::uint64_t cpu_ns);

 private:
  struct Batch {
    std::uint64_t calls_before = 0;
    std::uint64_t cpu_ns = 0;
    std::vector<std::int64_t> offsets_ns;
  };

  std::unordered_map<std::uint64_t, Batch> batches_;  // By path and thread.
  std::unordered_set<std::uint32_t> in_step_;
};

}  // namespace observatory::detail
