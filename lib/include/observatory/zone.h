// Zones: arenas that are freed all at once.
#pragma once

#include <observatory/detail/config.h>

#include <cstddef>
#include <memory_resource>
#include <string_view>

namespace observatory {

namespace detail {
struct ZoneSegment;
class ZoneText;
}  // namespace detail

/// A bump arena. What it hands out lives until reset() or its destruction, and no destructor is run. The bytes
/// asked for are charged to this thread's open phases, as by record_allocation(); a report's text is not.
/// Threads: one at a time.
class OBS_DETAIL_API Zone {
 public:
  Zone() noexcept = default;
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;
  ~Zone();

  /// Uninitialized memory. Null if memory ran out or `alignment` is not a power of two.
  [[nodiscard]] void* allocate(std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) noexcept;

  /// NUL-terminated text, formatted in the "C" locale whatever the host's is. On failure its data() is null.
  // NOLINTNEXTLINE(cert-dcl50-cpp): only a C-style variadic function gets the compiler's format check.
  [[nodiscard]] OBS_DETAIL_PRINTF(2, 3) std::string_view printf(const char* format, ...) noexcept;

  /// Frees everything at once. One segment, of 1 MiB at most, is kept for what comes next.
  void reset() noexcept;

  /// For std::pmr containers. As their contract demands, it throws std::bad_alloc when memory runs out.
  [[nodiscard]] std::pmr::memory_resource* resource() noexcept { return &resource_; }

 private:
  friend class detail::ZoneText;

  class OBS_DETAIL_API Resource final : public std::pmr::memory_resource {
   public:
    explicit constexpr Resource(Zone* zone) noexcept : zone_(zone) {}

   private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
    [[nodiscard]] bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override;

    Zone* zone_;
  };

  char* bump(std::size_t bytes, std::size_t alignment) noexcept;
  char* grow(std::size_t bytes, std::size_t alignment) noexcept;
  void adopt(detail::ZoneSegment* segment) noexcept;

  char* next_ = nullptr;
  char* end_ = nullptr;
  detail::ZoneSegment* current_ = nullptr;  ///< Holds `next_` to `end_`.
  detail::ZoneSegment* full_ = nullptr;     ///< A list of all the others.
  std::size_t charged_bytes_ = 0;
  Resource resource_{this};
};

}  // namespace observatory
