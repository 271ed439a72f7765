// What one thread has recorded of one path.
#pragma once

#include <array>
#include <cstdint>

#include "recorder/durations.h"
#include "recorder/layout.h"
#include "recorder/node_table.h"
#include "features/cpu_split/off_cpu_meter.h"
#include "recorder/self_time.h"
#include "recorder/shared_text.h"
#include "features/tasks/wait_cell.h"
#include "recorder/registry/paths.h"
#include "recorder/registry/peak.h"
#include "recorder/registry/record_kinds.h"

namespace observatory::detail {

/// The highest memory peaks of a node's finished runs.
struct PeakCells {
  Cell<Peak> above_start;
  Cell<Peak> absolute;
  Cell<SharedText*> detail;  ///< Of the run that set `above_start`.
};

/// The cells that most nodes never need.
struct NodeExtras {
  Sum allocated_bytes;  ///< While this was the innermost phase.
  PeakCells peaks;
  PeakCells recent_peaks;  ///< Since the last reset(); unused before the first.
  Sum over_budget_calls;
  OffCpuCells off_cpu;
  WaitCell suspensions;
  WaitCell resumptions;
  WideSum task_durations_ns;  ///< Of calls that were suspended. They overlap, so their sum soon passes 64 bits.
};

/// Threads: the owner writes; the collector reads the cells.
struct Node : NodeHead {
  /// The root.
  constexpr Node() noexcept : path(&root_path) {}
  explicit Node(const Path& its_path) noexcept
      : NodeHead{.name_id = its_path.name->id, .path_id = its_path.id}, path(&its_path) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  NodeExtras& ensure_extras() { return extras.get() != nullptr ? *extras.get() : make_extras(); }
  NodeExtras& make_extras();
  /// Null if they are missing and cannot be made now.
  NodeExtras* try_ensure_extras() noexcept { return extras.get() != nullptr ? extras.get() : try_make_extras(); }
  NodeExtras* try_make_extras() noexcept;
  void count(RecordKind kind, std::uint64_t times = 1) noexcept { records[static_cast<std::size_t>(kind)].add(times); }

  /// Zeroes what was recorded, without touching the allocator.
  void clear() noexcept;

  SelfTime self;
  /// Where each name is recorded when it starts inside this node: itself, for direct recursion.
  NodeTable<&NodeHead::name_id> children;
  Durations durations;
  std::array<Sum, record_kind_count> records{};
  Cell<NodeExtras*> extras;
  const Path* path;
  Node* older = nullptr;  ///< The next in the thread's list.
};

}  // namespace observatory::detail
