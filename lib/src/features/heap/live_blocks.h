#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/hash_index.h"

namespace observatory::detail {

struct LiveBlock {
  std::uint64_t weight : 46;
  std::uint64_t site : 17;
  std::uint64_t has_stack : 1;  ///< Its site's stack is its own, and not just a likely one.
};

/// The picked blocks that have not been freed, by address. Zeroed memory is an empty one.
/// Threads: any. The allocator orders the calls for one address, and none takes a lock.
class LiveBlocks {
 public:
  /// Says whether there was room.
  bool add(const void* address, LiveBlock block) noexcept {
    Bucket& bucket = bucket_of(address);
    for (std::size_t i = 0; i < bucket.addresses.size(); ++i) {
      const void* none = nullptr;
      if (bucket.addresses[i] != nullptr || !bucket.addresses[i].compare_exchange_strong(none, address)) continue;
      bucket.blocks[i] = block;
      return true;
    }
    return false;
  }

  std::optional<LiveBlock> take(const void* address) noexcept {
    Bucket& bucket = bucket_of(address);
    for (std::size_t i = 0; address != nullptr && i < bucket.addresses.size(); ++i) {
      if (bucket.addresses[i] != address) continue;
      const LiveBlock block = bucket.blocks[i];
      bucket.addresses[i] = nullptr;
      return block;
    }
    return std::nullopt;
  }

 private:
  struct Bucket {
    std::array<std::atomic<const void*>, 32> addresses;
    std::array<LiveBlock, 32> blocks;
  };

  Bucket& bucket_of(const void* address) noexcept {
    return buckets_[mix(0, reinterpret_cast<std::uintptr_t>(address)) % buckets_.size()];
  }

  std::array<Bucket, 4096> buckets_;
};

}  // namespace observatory::detail
