// How a 64-bit field holds a larger sum: it stops at UINT64_MAX, and the rest is in a list beside it.
#pragma once

#include <observatory/snapshot.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/wide.h"

namespace observatory::detail {

constexpr std::uint64_t saturated(Wide value) noexcept {
  return static_cast<std::uint64_t>(std::min<Wide>(value, UINT64_MAX));
}

/// An Excess::key, in two pieces so that a look-up allocates nothing.
struct KeyPath {
  std::string_view prefix;  ///< Empty, or an object's key and a dot.
  std::string_view key;

  [[nodiscard]] std::string text() const { return std::string(prefix).append(key); }
  [[nodiscard]] bool names(const Excess& excess) const noexcept {
    return excess.key.starts_with(prefix) && std::string_view(excess.key).substr(prefix.size()) == key;
  }
};

/// The sum that `field` stands for.
inline Wide with_excess(std::uint64_t field, const std::vector<Excess>& list, const KeyPath& path) noexcept {
  if (field != UINT64_MAX) return field;
  const auto found = std::ranges::find_if(list, [&](const Excess& excess) { return path.names(excess); });
  return found == list.end() ? field : (Wide{found->high} << 64U | found->low) + field;
}

/// Brings `list` up to date for a field whose sum is now `value`, and gives what the field is to hold.
[[nodiscard]] inline std::uint64_t split_excess(Wide value, std::vector<Excess>& list, const KeyPath& path) {
  if (!list.empty()) std::erase_if(list, [&](const Excess& excess) { return path.names(excess); });
  if (value <= UINT64_MAX) return static_cast<std::uint64_t>(value);
  const Wide rest = value - UINT64_MAX;
  list.push_back({path.text(), static_cast<std::uint64_t>(rest >> 64U), static_cast<std::uint64_t>(rest)});
  return UINT64_MAX;
}

inline KeyPath key_path_of(const PhaseCounter& counter) noexcept { return {"counters.", counter.name}; }

/// The whole value of one of the phase's counters.
inline Wide count_in(const PhaseStats& phase, const PhaseCounter& counter) noexcept {
  return with_excess(counter.value, phase.excess, key_path_of(counter));
}

inline void set_count_in(PhaseStats& phase, PhaseCounter& counter, Wide value) {
  counter.value = split_excess(value, phase.excess, key_path_of(counter));
}

}  // namespace observatory::detail
