#include "collect/prefetch.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace observatory::detail {
namespace {

constexpr std::size_t cache_line_bytes = 64;
/// More would push the first ones out of the cache again.
constexpr int nodes_per_prefetch = 64;

/// A prefetch never faults, so the memory may be freed or end sooner.
void prefetch(const void* start, std::size_t bytes) noexcept {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  if (first == 0) return;
  for (std::uintptr_t line = first - first % cache_line_bytes; line < first + bytes; line += cache_line_bytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(line));
  }
}

}  // namespace

void prefetch_threads(std::span<const ThreadRef> threads) noexcept {
  threads = threads.first(std::min(threads.size(), threads_per_prefetch));
  for (const ThreadRef& thread : threads) {
    prefetch(&thread->flags, cache_line_bytes);
    prefetch(&thread->last_stamp, sizeof(ThreadState) - sizeof(ThreadCells));
  }
  std::array<const Node*, threads_per_prefetch> nodes{};
  for (std::size_t i = 0; i < threads.size(); ++i) {
    nodes[i] = threads[i]->newest_node.read();
    prefetch(nodes[i], sizeof(Node));
    prefetch(threads[i]->stack.load(std::memory_order_relaxed), sizeof(Block<Frame>) + 3 * sizeof(Frame));
  }
  for (int step = 0; step < nodes_per_prefetch; ++step) {
    for (const Node*& node : nodes) {
      if (node == nullptr) continue;
      prefetch(node->durations.bins_address(), sizeof(Block<Sum>) + cache_line_bytes);
      node = node->older;
      prefetch(node, sizeof(Node));
    }
  }
}

}  // namespace observatory::detail
