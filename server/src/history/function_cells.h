// Gives each figure of the sampled functions, waits and heap a slot, and builds them again from the slots' values.
#pragma once

#include <observatory/snapshot.h>

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "history/cells.h"
#include "model/functions.h"

namespace observatory::server_detail::history {

/// Threads: one at a time.
class FunctionCells {
 public:
  explicit FunctionCells(std::pmr::memory_resource* memory)
      : cells(memory), memory_(memory), texts_(memory), by_path_(memory) {}

  /// Sets the slots of the sample that `cells` has begun.
  void sample(const Snapshot& snapshot);
  /// Gives the phases that `then` has, and its time outside them, what they had when `cells` had these values.
  void load(const Values& values, Snapshot& then) const;

  /// Where the live bytes of a path are. Its id is of "heap" and its names.
  [[nodiscard]] std::optional<Slot> live_bytes_of_path(std::uint64_t id) const;

  Cells cells;

 private:
  struct Entry;
  using Entries = std::pmr::vector<Entry>;

  /// A function. A wait and a heap are kept as one too, above their own, with `kind` and `on` for name and file.
  struct Entry {
    const std::pmr::string* name;
    const std::pmr::string* file;
    std::uint32_t line;
    Slot first;  ///< One for each weight.
    Entries children;
  };

  struct Trees {
    explicit Trees(std::pmr::memory_resource* memory) : functions(memory), waits(memory), heap(memory) {}

    Entries functions;
    Entries waits;
    Entries heap;
  };

  const std::pmr::string* intern(std::string_view text);
  void sample(const std::vector<PhaseStats>& phases, TrendId parent);
  void sample(TrendId id, const detail::Functions& functions, const std::vector<WaitStats>& waits,
              const std::optional<HeapStats>& heap);
  /// Searches from `next`, and moves that on.
  Entry& sample_one(const FunctionStats& function, detail::FunctionWeights weights, Entries& entries,
                    std::size_t& next);
  void sample(const detail::Functions& functions, detail::FunctionWeights weights, Entries& entries);
  void load(const Values& values, std::vector<PhaseStats>& phases, TrendId parent) const;
  void load(const Values& values, TrendId id, detail::Functions& functions, std::vector<WaitStats>& waits,
            std::optional<HeapStats>& heap) const;
  static detail::Functions functions_of(const Entries& entries, detail::FunctionWeights weights, const Values& values);

  std::pmr::memory_resource* memory_;
  std::pmr::set<std::pmr::string, std::less<>> texts_;
  std::pmr::unordered_map<std::uint64_t, Trees> by_path_;
};

}  // namespace observatory::server_detail::history
