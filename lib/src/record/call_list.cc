#include "record/call_list.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "model/duration_bins.h"

namespace observatory::detail {

std::uint64_t CallList::keep_longest(std::size_t most_bytes) noexcept {
  if (bytes() <= most_bytes) return 0;
  std::array<std::uint32_t, bin_mask + 1> bytes_by_bin{};
  for (const Item& item : items_) bytes_by_bin[bin_of(item.duration_ns)] += sizeof item + item.text_size;
  std::uint32_t dropped_bin = bin_mask;
  for (std::size_t sum = 0; (sum += bytes_by_bin[dropped_bin]) <= most_bytes;) --dropped_bin;
  const std::uint64_t least_ns = bin_le_ns(dropped_bin) + 1;

  std::erase_if(items_, [&](const Item& item) { return item.duration_ns < least_ns; });
  std::uint32_t text_end = 0;
  for (Item& item : items_) {
    std::memmove(&texts_[text_end], &texts_[item.text_at], item.text_size);
    item.text_at = text_end;
    text_end += item.text_size;
  }
  texts_.resize(text_end);
  return least_ns;
}

}  // namespace observatory::detail
