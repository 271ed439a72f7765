#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recorder/shared_text.h"
#include "recorder/traced_call.h"

namespace observatory::detail {

/// Calls with their texts, packed so that they can be counted against Limits::trace_bytes. Threads: a plain value.
class CallList {
 public:
  struct Item : TracedCall {
    std::uint32_t text_at = 0;
    std::uint32_t text_size = 0;
  };

  void add(const TracedCall& call, std::string_view text) {
    items_.push_back({call, static_cast<std::uint32_t>(texts_.size()), static_cast<std::uint32_t>(text.size())});
    if (!text.empty()) texts_ += text;
  }
  void clear() noexcept {
    items_.clear();
    texts_.clear();
  }

  [[nodiscard]] std::span<const Item> items() const noexcept { return items_; }
  [[nodiscard]] std::string_view text_of(const Item& item) const noexcept {
    return std::string_view(texts_).substr(item.text_at, item.text_size);
  }

  /// What a copy takes.
  [[nodiscard]] std::size_t bytes() const noexcept { return items_.size() * sizeof(Item) + texts_.size(); }
  [[nodiscard]] bool has_room_for(std::string_view text) const noexcept {
    return items_.size() < items_.capacity() && texts_.size() + text.size() <= texts_.capacity();
  }

  /// Drops the shortest calls until the rest are within both limits, and gives the duration from which none was
  /// dropped. No call is longer than its parent, so the rest still nest. It changes their order, and allocates nothing.
  std::uint64_t keep_longest(std::size_t most_calls, std::size_t most_bytes) noexcept;

 private:
  std::vector<Item> items_;
  std::string texts_;
};

}  // namespace observatory::detail
