#pragma once

#include <cstddef>

namespace observatory::detail {

/// The head of one block that a zone got from the system. Its `capacity` bytes follow it.
struct alignas(std::max_align_t) ZoneSegment {
  ZoneSegment* next = nullptr;
  std::size_t capacity = 0;

  char* bytes() noexcept { return reinterpret_cast<char*>(this + 1); }
};

/// A segment of `capacity` bytes that starts with the bytes of `segment`, which may be null and is consumed.
/// Null if memory ran out, and `segment` then stays as it was.
ZoneSegment* resize_segment(ZoneSegment* segment, std::size_t capacity) noexcept;

/// Frees a list of segments.
void free_segments(ZoneSegment* first) noexcept;

}  // namespace observatory::detail
