// Counts what the history allocates, so that its cap rests on no estimate of a container's size.
#pragma once

#include <cstddef>
#include <memory_resource>

namespace observatory::server_detail::history {

/// Threads: one at a time.
class CountingResource final : public std::pmr::memory_resource {
 public:
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  /// What malloc adds to a block, on average, in its header and by rounding.
  static constexpr std::size_t block_overhead = 16;

  void* do_allocate(std::size_t size, std::size_t alignment) override {
    void* block = std::pmr::new_delete_resource()->allocate(size, alignment);
    bytes_ += size + block_overhead;
    return block;
  }

  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, size, alignment);
    bytes_ -= size + block_overhead;
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::size_t bytes_ = 0;
};

}  // namespace observatory::server_detail::history
