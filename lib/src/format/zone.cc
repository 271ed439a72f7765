// In standard C++17, like all that it includes, since lib/stub builds it too.
#include <observatory/zone.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <new>
#include <utility>

#include "base/recorder_hooks.h"
#include "format/poison.h"
#include "format/zone_segment.h"
#include "platform/c_locale.h"

namespace observatory {
namespace {

constexpr std::size_t first_segment_bytes = std::size_t{8} << 10U;
constexpr std::size_t last_segment_bytes = std::size_t{1} << 20U;

// Under AddressSanitizer a poisoned gap follows each block, and blocks start on its 8-byte granules.
constexpr std::size_t poisoned_gap_bytes = 16;
constexpr std::size_t poison_granule_bytes = 8;

std::size_t padding_to_align(const char* address, std::size_t alignment) noexcept {
  return (0 - reinterpret_cast<std::uintptr_t>(address)) & (alignment - 1);
}

OBS_DETAIL_PRINTF(3, 0)
int format_in_c_locale(char* buffer, std::size_t size, const char* format, va_list arguments) noexcept {
  const detail::SuppressRecordingIfLinked suppress;
  return detail::print_in_c_locale(buffer, size, format, arguments);
}

}  // namespace

Zone::~Zone() {
  reset();
  detail::free_segments(current_);
}

void* Zone::allocate(std::size_t bytes, std::size_t alignment) noexcept {
  const bool is_power_of_two = alignment != 0 && (alignment & (alignment - 1)) == 0;
  // These bounds also keep the sums below from wrapping.
  if (!is_power_of_two || alignment > PTRDIFF_MAX / 2 || bytes > PTRDIFF_MAX / 2) return nullptr;
  std::size_t taken = std::max<std::size_t>(bytes, 1);
  if (detail::poisoning()) {
    taken += poisoned_gap_bytes;
    alignment = std::max(alignment, poison_granule_bytes);
  }
  char* block = bump(taken, alignment);
  if (block == nullptr) block = grow(taken, alignment);
  if (block == nullptr) return nullptr;
  detail::unpoison(block, bytes);
  // Only bytes charged while recording was on are counted, so reset() frees exactly those.
  if (detail::zone_hooks().record_allocation(bytes)) charged_bytes_ += bytes;
  return block;
}

char* Zone::bump(std::size_t bytes, std::size_t alignment) noexcept {
  const std::size_t padding = padding_to_align(next_, alignment);
  if (padding + bytes > static_cast<std::size_t>(end_ - next_)) return nullptr;
  char* block = next_ + padding;
  next_ = block + bytes;
  return block;
}

char* Zone::grow(std::size_t bytes, std::size_t alignment) noexcept {
  const std::size_t usual =
      current_ == nullptr ? first_segment_bytes : std::min(current_->capacity * 2, last_segment_bytes);
  const std::size_t needed = bytes + alignment - 1;
  // A large block gets a segment of its own, and the rest of the current one stays in use.
  const bool large = needed > last_segment_bytes / 4;
  detail::ZoneSegment* segment = detail::resize_segment(nullptr, large ? needed : std::max(usual, needed));
  if (segment == nullptr) return nullptr;
  detail::poison(segment->bytes(), segment->capacity);
  if (large) {
    adopt(segment);
    return segment->bytes() + padding_to_align(segment->bytes(), alignment);
  }
  if (current_ != nullptr) adopt(current_);
  current_ = segment;
  next_ = segment->bytes();
  end_ = next_ + segment->capacity;
  return bump(bytes, alignment);
}

void Zone::adopt(detail::ZoneSegment* segment) noexcept { segment->next = std::exchange(full_, segment); }

// NOLINTNEXTLINE(cert-dcl50-cpp): see the declaration.
std::string_view Zone::printf(const char* format, ...) noexcept {
  if (format == nullptr) return {};
  std::array<char, 256> short_text;
  va_list arguments;
  va_start(arguments, format);
  const int result = format_in_c_locale(short_text.data(), short_text.size(), format, arguments);
  va_end(arguments);
  if (result < 0) return {};

  const auto length = static_cast<std::size_t>(result);
  auto* text = static_cast<char*>(allocate(length + 1, 1));
  if (text == nullptr) return {};
  if (length < short_text.size()) {
    std::memcpy(text, short_text.data(), length + 1);
    return {text, length};
  }
  va_start(arguments, format);
  const int again = format_in_c_locale(text, length + 1, format, arguments);
  va_end(arguments);
  return again == result ? std::string_view(text, length) : std::string_view();
}

void Zone::reset() noexcept {
  if (charged_bytes_ != 0) detail::zone_hooks().record_free(std::exchange(charged_bytes_, 0));
  detail::free_segments(std::exchange(full_, nullptr));
  if (current_ == nullptr) return;
  next_ = current_->bytes();
  detail::poison(next_, current_->capacity);
}

void* Zone::Resource::do_allocate(std::size_t bytes, std::size_t alignment) {
  void* block = zone_->allocate(bytes, alignment);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void Zone::Resource::do_deallocate(void* /*block*/, std::size_t /*bytes*/, std::size_t /*alignment*/) {}

bool Zone::Resource::do_is_equal(const std::pmr::memory_resource& other) const noexcept { return this == &other; }

}  // namespace observatory
