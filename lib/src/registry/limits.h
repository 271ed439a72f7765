#pragma once

#include <observatory/settings.h>

#include <atomic>
#include <cstddef>
#include <optional>

#include "registry/problems.h"

namespace observatory::detail {

/// The Limits in force. Threads: any.
struct LiveLimits {
  std::atomic<std::size_t> depth{Limits{}.depth};
  std::atomic<std::size_t> repeats{Limits{}.repeats};
  std::atomic<std::size_t> paths{Limits{}.paths};
  std::atomic<std::size_t> names{Limits{}.names};
  std::atomic<std::size_t> series{Limits{}.series};
};

inline constinit LiveLimits limits;

/// How much of the limits one tree has used. Threads: whichever may change that tree.
class PathQuota {
 public:
  /// The limit that a new path at `depth`, whose name is `repeats` times above it already, would break.
  [[nodiscard]] std::optional<ProblemKind> refuses(std::size_t depth, std::size_t repeats) const noexcept {
    if (depth > limits.depth) return ProblemKind::depth_limit;
    if (repeats >= limits.repeats) return ProblemKind::repeat_limit;
    const std::size_t most = limits.paths;
    if (all_ >= most || (depth > shallow_depth && deep_ >= most - most / 10)) return ProblemKind::path_limit;
    return std::nullopt;
  }

  void take(std::size_t depth) noexcept {
    ++all_;
    if (depth > shallow_depth) ++deep_;
  }

 private:
  // A tenth of the paths is kept for these, so that a deep explosion cannot hide a phase that starts late.
  static constexpr std::size_t shallow_depth = 3;

  std::size_t all_ = 0;
  std::size_t deep_ = 0;
};

}  // namespace observatory::detail
