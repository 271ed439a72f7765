#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "features/heap/live_blocks.h"
#include "platform/profiler.h"
#include "platform/this_thread.h"
#include "recorder/registry/paths.h"

namespace observatory::detail {

struct HeapOwner {
  const Path* path;
  std::optional<RawThreadName> unmarked_thread;  ///< If its thread records nothing.
};

/// One walked stack, with the block that it was walked for and those that went without a walk of their own.
struct HeapSite {
  /// Each live block adds one to `ready`.
  enum State : std::uint32_t { unused, claimed, ready };

  std::atomic<std::uint32_t> state;
  HeapOwner owner;
  std::uint64_t caller;                    ///< A hash of the path and of the place from which the allocator was called.
  std::atomic<std::uint64_t> new_bytes;    ///< Allocated, and not yet summed.
  std::atomic<std::uint64_t> live_bytes;   ///< Of its own block.
  std::atomic<std::uint64_t> other_bytes;  ///< Of the other live ones.
};

/// Picked blocks and their stacks, as the allocator's callers leave them. Zeroed memory is an empty one, and little of
/// it is touched. Threads: the first three anywhere, without a lock; the rest on one at a time.
class HeapSamples {
 public:
  static constexpr std::size_t capacity = 1 << 16;

  /// As HeapListener's functions.
  bool add(const void* block, std::uint64_t weight, const HeapOwner& owner, const StartFrame& wrapper,
           const void* caller) noexcept;
  std::uint64_t take(const void* block) noexcept;
  bool settle(const void* block, std::uint64_t sample, bool is_live) noexcept;

  /// Calls `visit(number, site, stack)` for each site in use. Those that have no live block are then used again, and
  /// `visit` hears of that as `is_last`.
  template <class Visit>
  void sweep(Visit visit) {
    has_news_ = false;
    for (std::size_t number = 0; number < used_; ++number) {
      HeapSite& site = sites_[number];
      std::uint32_t state = site.state;
      if (state < HeapSite::ready) continue;
      const bool is_last = state == HeapSite::ready && site.state.compare_exchange_strong(state, HeapSite::claimed);
      visit(number, site, stacks_[number], is_last);
      if (is_last) site.state = HeapSite::unused;
    }
    next_ = 0;
  }

  /// Called ten times a second.
  void allow_more_walks() noexcept;

  [[nodiscard]] bool has_news() const noexcept { return has_news_; }
  [[nodiscard]] std::size_t live_blocks() const noexcept { return live_blocks_; }
  /// Whether a block has found no room since the last call.
  bool has_lost_some() noexcept { return has_lost_.exchange(false); }

 private:
  struct Caller {
    std::atomic<std::uint32_t> walks;
    std::atomic<std::uint32_t> last_site;
  };

  /// Both give a site that counts one more block, or null.
  HeapSite* new_site(const HeapOwner& owner, const StartFrame& frame, std::uint64_t caller) noexcept;
  HeapSite* share_site(HeapSite& site, std::uint64_t caller) noexcept;
  void release(LiveBlock block) noexcept;

  std::atomic<std::size_t> next_;
  std::atomic<std::size_t> used_;
  std::atomic<std::size_t> live_blocks_;
  std::atomic<bool> has_news_;
  std::atomic<bool> has_lost_;
  std::array<Caller, 256> callers_;
  LiveBlocks blocks_;
  std::array<HeapSite, capacity> sites_;
  std::array<SampledStack, capacity> stacks_;
};

}  // namespace observatory::detail
