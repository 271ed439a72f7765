// Trees of sampled functions, as snapshots and traces hold them. Threads: as safe as a std::vector.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace observatory {

/// A function in sampled call stacks, under its caller. Direct recursion is one entry.
struct FunctionStats {
  std::string name{};        ///< Demangled. `module+0xOFFSET` where a binary has no symbol for it.
  std::string file{};        ///< Where it is defined. Empty without debug information.
  std::uint32_t line = 0;    ///< Zero if unknown.
  std::uint64_t cpu_ns = 0;  ///< An estimate, which includes the children's.
  std::vector<FunctionStats> children{};
  // In place of `cpu_ns`, in the trees of a WaitStats and of a HeapStats.
  std::uint64_t blocked_ns = 0;
  std::uint64_t allocated_bytes = 0;
  std::uint64_t live_bytes = 0;
  std::int64_t growth_bytes = 0;
};

/// Blocked time of one kind and cause, estimated from samples.
struct WaitStats {
  std::string kind{};  ///< "lock", "condition", "sleep", "poll", "read", "write", "sync", "child" or "other".
  std::string on{};    ///< The file or socket, or the path that a mutex's holder was in. Empty if unknown.
  double blocked_ns = 0;
  std::vector<FunctionStats> functions{};
};

}  // namespace observatory
