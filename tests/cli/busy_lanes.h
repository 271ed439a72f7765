// What `box_host busy` and its test agree on. A lane is one thread, or one after another, that takes turns.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

namespace busy_lanes {

/// The program's own count of the turns that each lane has finished.
using Turns = std::array<std::atomic<std::uint64_t>, 3>;

inline std::string name(std::size_t lane) { return "lane " + std::to_string(lane); }

/// No part of one, and no mix of two, is that of another turn.
inline std::string detail(std::uint64_t turn) {
  std::string text(10 + turn % 26 * 5, static_cast<char>('a' + turn % 26));
  return text;
}

}  // namespace busy_lanes
