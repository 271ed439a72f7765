#include "recorder/call_list.h"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace observatory::detail {

std::uint64_t CallList::keep_longest(std::size_t most_calls, std::size_t most_bytes) noexcept {
  if (items_.size() <= most_calls && bytes() <= most_bytes) return 0;
  // Of a call and its parent that took the same time, the parent has the lower path.
  std::ranges::sort(items_, {},
                    [](const Item& item) { return std::tuple(~item.duration_ns, item.start_ns, item.path); });
  std::size_t kept = 0;
  for (std::size_t sum = 0; kept < most_calls && (sum += sizeof(Item) + items_[kept].text_size) <= most_bytes;) ++kept;
  const std::uint64_t least_ns = items_[kept].duration_ns + 1;
  items_.resize(kept);
  if (texts_.empty()) return least_ns;
  std::ranges::sort(items_, {}, &Item::text_at);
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
