#include "format/zone_text.h"

#include <algorithm>
#include <new>
#include <utility>

#include "format/zone_segment.h"

namespace observatory::detail {

ZoneText::~ZoneText() { free_segments(segment_); }

void ZoneText::reserve(std::size_t more_bytes) {
  constexpr std::size_t least_bytes = 4096;
  const std::size_t used = segment_ == nullptr ? 0 : static_cast<std::size_t>(next_ - segment_->bytes());
  ZoneSegment* larger = resize_segment(segment_, used + std::max({more_bytes, used, least_bytes}));
  if (larger == nullptr) throw std::bad_alloc();
  segment_ = larger;
  next_ = larger->bytes() + used;
  end_ = larger->bytes() + larger->capacity;
}

std::string_view ZoneText::give_to(Zone& zone) {
  *this << '\0';
  const auto used = static_cast<std::size_t>(next_ - segment_->bytes());
  ZoneSegment* segment = std::exchange(segment_, nullptr);
  next_ = end_ = nullptr;
  if (ZoneSegment* fitted = resize_segment(segment, used)) segment = fitted;
  zone.adopt(segment);
  return {segment->bytes(), used - 1};
}

}  // namespace observatory::detail
