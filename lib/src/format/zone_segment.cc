#include "format/zone_segment.h"

#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "base/recorder_hooks.h"
#include "format/poison.h"

namespace observatory::detail {

// realloc moves the pages of a large block without copying them, so a long report never exists twice.
ZoneSegment* resize_segment(ZoneSegment* segment, std::size_t capacity) noexcept {
  if (capacity > PTRDIFF_MAX - sizeof(ZoneSegment)) return nullptr;
  const SuppressRecordingIfLinked suppress;
  void* block = std::realloc(segment, sizeof(ZoneSegment) + capacity);
  return block == nullptr ? nullptr : new (block) ZoneSegment{nullptr, capacity};
}

void free_segments(ZoneSegment* first) noexcept {
  if (first == nullptr) return;
  const SuppressRecordingIfLinked suppress;
  while (first != nullptr) {
    unpoison(first->bytes(), first->capacity);
    std::free(std::exchange(first, first->next));
  }
}

}  // namespace observatory::detail
