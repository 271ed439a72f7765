#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "recorder/registry/paths.h"

namespace observatory::detail {

/// The instructions at which a walk of the stack stops for `path`. Threads: any, also in a signal handler.
inline std::array<std::uintptr_t, Path::max_openers> openers_of(const Path& path) noexcept {
  std::array<std::uintptr_t, Path::max_openers> openers{};
  for (std::size_t i = 0; i < openers.size(); ++i) openers[i] = path.openers[i].load(std::memory_order_relaxed);
  return openers;
}

}  // namespace observatory::detail
