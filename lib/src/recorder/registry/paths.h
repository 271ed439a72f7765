#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "recorder/cell_memory.h"
#include "recorder/registry/names.h"

namespace observatory::detail {

/// A row of the process-wide tree, or of a Capture's. Ids rise in the order first recorded, so a parent's is below its
/// children's. Threads: any.
struct Path {
  /// A root.
  constexpr explicit Path(Name& its_name) noexcept : name(&its_name) {}
  Path(const Path& its_parent, Name& its_name, std::uint32_t its_id) noexcept
      : parent(&its_parent),
        name(&its_name),
        id(its_id),
        depth(its_parent.depth + 1),
        in_overflow(its_parent.in_overflow || &its_name == &overflow_name),
        recursive(its_parent.recursive || its_parent.occurrences_of(its_name) != 0) {}

  [[nodiscard]] std::size_t occurrences_of(const Name& wanted) const noexcept {
    std::size_t count = 0;
    for (const Path* step = this; step != nullptr; step = step->parent) count += step->name == &wanted ? 1 : 0;
    return count;
  }

  /// Notes an instruction that opens this path, unless there are too many.
  void add_opener(const void* instruction) const noexcept {
    const auto address = reinterpret_cast<std::uintptr_t>(instruction);
    if (openers[0].load(std::memory_order_relaxed) == address) [[likely]]
      return;
    for (std::atomic<std::uintptr_t>& opener : openers) {
      std::uintptr_t known = opener.load(std::memory_order_relaxed);
      if (known == address || (known == 0 && opener.compare_exchange_strong(known, address))) return;
    }
  }

  static constexpr std::size_t max_openers = 4;

  const Path* parent = nullptr;
  Name* name = nullptr;
  std::uint32_t id = 0;
  std::uint32_t depth = 0;
  bool in_overflow = false;  ///< An (overflow) row, or a row under one.
  bool recursive = false;    ///< Some name is in it more than once.
  /// A call inside it went to the top-level (overflow) row, so its total is too low.
  mutable std::atomic<bool> incomplete{false};
  /// Some of its calls began or ended inside a phase other than its parent.
  mutable std::atomic<bool> is_detached{false};
  /// A task could not record that it resumed, so the sums that its wait comes from no longer balance.
  mutable std::atomic<bool> wait_lost{false};
  std::uint64_t hash = 0;
  /// Its sampled stacks start at the function that has one of these. Zero for none.
  mutable std::array<std::atomic<std::uintptr_t>, max_openers> openers{};
  mutable box::Note* box_note = nullptr;
  mutable box::Note* retired_box_note = nullptr;
};

inline constinit Name root_name{"(no phase)"};
inline constinit const Path root_path{root_name};

/// Where `name` is recorded when it starts inside `parent`, as place_call() decides. Takes the registry lock unless
/// that is an existing child.
const Path& path_under(const Path& parent, Name& name);

/// Tells the black box of a path that is new, or has a new budget. Under the registry lock.
void note_path(const Path& path) noexcept;

const Path& path_by_id(std::uint32_t id) noexcept;

/// May lag behind a path that is being added.
std::uint32_t last_path_id() noexcept;

}  // namespace observatory::detail
