// What one thread has recorded of one path.
#pragma once

#include <cstddef>
#include <string_view>

#include "recorder/durations.h"
#include "recorder/feature_parts.h"
#include "recorder/node_table.h"
#include "recorder/registry/path_totals.h"
#include "recorder/registry/paths.h"
#include "recorder/self_time.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {

/// Threads: the owner writes; any thread reads the cells.
struct Node : NodeHead {
  /// The root.
  constexpr Node() noexcept : path(&root_path) {}
  explicit Node(const Path& its_path) noexcept { set_path(its_path); }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  static void* operator new(std::size_t bytes) { return allocate_cells(bytes); }
  static void operator delete(void* cells) noexcept { free_cells(cells); }

  void set_path(const Path& its_path) noexcept {
    path = &its_path;
    name_id = its_path.name->id;
    path_id = its_path.id;
  }

  /// Null if it is missing and cannot be made now.
  template <class Part>
  Part* try_ensure_part() noexcept {
    if (Part* known = parts.find<Part>()) return known;
    const SuppressRecording suppress;
    if (may_allocate_for(path->name->text)) try_allocating([&] { parts.ensure<Part>(); });
    return parts.find<Part>();
  }

  /// The cell of one counter. Null if it is new and cannot be added now.
  CounterCell* ensure_counter(SeriesKey key, std::string_view counter_name);

  /// Zeroes what was recorded, without touching the allocator.
  void clear() noexcept;

  /// Adds its finished calls and its counters. Needs a DeferredReclaimer::ReadGuard, except on the owner.
  void add_calls_to(PathTotals& totals) const;

  SelfTime self;
  /// Where each name is recorded when it starts inside this node: itself, for direct recursion.
  NodeTable<&NodeHead::name_id> children;
  Durations durations;
  Sum over_budget_calls;
  FeatureParts<NodePart> parts;
  const Path* path = nullptr;
  Node* older = nullptr;  ///< The next in the thread's list.
};

}  // namespace observatory::detail
