#pragma once

#include <atomic>
#include <cstdint>

#include "registry/names.h"

namespace observatory::detail {

/// A row of the process-wide tree. Ids rise in the order first recorded, so a parent's is below its children's.
/// Threads: any.
struct Path {
  const Path* parent = nullptr;
  Name* name = nullptr;
  std::uint32_t id = 0;
  std::uint32_t depth = 0;
  bool in_overflow = false;  ///< The top-level (overflow) row, or a row under it.
  std::uint64_t hash = 0;
  /// A task could not record that it resumed, so the sums that its wait comes from no longer balance.
  mutable std::atomic<bool> wait_lost{false};
};

inline constinit Name root_name{"(no phase)"};
inline constinit const Path root_path{nullptr, &root_name};

/// Where `name` is recorded when it starts inside `parent`: there itself if it recurses directly, under
/// (overflow) if it is past a limit, else in a child. Takes the registry lock unless that child exists.
const Path& path_under(const Path& parent, Name& name);

const Path& path_by_id(std::uint32_t id) noexcept;

/// May lag behind a path that is being added.
std::uint32_t last_path_id() noexcept;

}  // namespace observatory::detail
