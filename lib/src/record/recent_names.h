#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "registry/names.h"

namespace observatory::detail {

/// Spares a thread the hash of a run-time name, which mostly comes from the same address each time.
/// Threads: the owner, also in a signal handler.
class RecentNames {
 public:
  /// As find_name().
  [[gnu::always_inline]] Name* find(std::string_view text) noexcept {
    const auto address = reinterpret_cast<std::uintptr_t>(text.data());
    std::atomic<Name*>& slot = slots_[(address ^ address / slots_.size() ^ text.size()) % slots_.size()];
    Name* name = slot.load(std::memory_order_relaxed);
    if (name == nullptr || name->text != text) [[unlikely]] {
      name = find_name(text);
      slot.store(name, std::memory_order_relaxed);
    }
    return name;
  }

 private:
  std::array<std::atomic<Name*>, 32> slots_{};
};

}  // namespace observatory::detail
