// Gives each number of the phase tree a slot, and builds the tree again from the slots' values.
#pragma once

#include <observatory/snapshot.h>

#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "history/cells.h"

namespace observatory::server_detail::history {

/// Threads: one at a time.
class PhaseCells {
 public:
  /// Allocates nothing.
  explicit PhaseCells(std::pmr::memory_resource* memory);

  /// Sets the slots of the sample that `paths`, `names` and `computing` have begun.
  void sample(const Snapshot& snapshot);
  /// Fills in the process's times and the tree as they were when `paths` had these values, without percentiles and
  /// peaks, which no window takes from its ends.
  void load(const Values& values, Snapshot& then) const;

  /// Where the self time of a path is in `paths`, and that of a name in `names`.
  [[nodiscard]] std::optional<Slot> self_of_path(std::uint64_t id) const;
  [[nodiscard]] std::optional<Slot> self_of_name(std::uint64_t id) const;
  [[nodiscard]] std::string_view name(Slot slot) const { return texts_[slot]; }
  [[nodiscard]] bool is_idle_name(Slot slot) const { return idle_names_.contains(slot); }

  using BoundsBySlot = std::unordered_map<Slot, std::uint64_t>;
  /// Adds where a path's duration buckets are in `paths`.
  void add_bounds_of_path(std::uint64_t id, BoundsBySlot& bounds) const;

  Cells paths;
  Cells names;
  Cells computing;  ///< Computing time by name, in the same slots as `names`.

 private:
  struct Keyed {
    std::uint32_t key;
    Slot slot;
  };

  struct Path {
    explicit Path(std::pmr::memory_resource* memory) : buckets(memory), counters(memory), children(memory) {}

    Slot name = 0;
    Slot first = 0;
    bool overflow = false;
    std::pmr::vector<Keyed> buckets;   ///< By bound, rising.
    std::pmr::vector<Keyed> counters;  ///< By the slot of the counter's name.
    std::pmr::vector<const Path*> children;
  };

  Slot intern(std::string_view text);
  void sample(const PhaseStats& phase, TrendId id, Path& parent);
  void sample(const std::vector<DurationBucket>& buckets, Path& path);
  static void load_measures(const Path& path, const Values& values, PhaseStats& phase);
  [[nodiscard]] std::vector<PhaseStats> children(const Path& parent, const Values& values) const;

  std::pmr::memory_resource* memory_;
  std::optional<Slot> first_time_;  ///< Of the process's times.
  Path root_;
  std::pmr::unordered_map<std::uint64_t, Path> by_id_;
  std::pmr::unordered_map<std::uint64_t, Slot> name_slots_;
  std::pmr::vector<std::pmr::string> texts_;
  std::pmr::set<Slot> idle_names_;
};

}  // namespace observatory::server_detail::history
