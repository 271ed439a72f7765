// Gives each sampled function under its caller a slot, and builds the trees again from the slots' values.
#pragma once

#include <observatory/snapshot.h>

#include <functional>
#include <set>
#include <string>
#include <unordered_map>

#include "history/cells.h"

namespace observatory::server_detail::history {

/// Threads: one at a time.
class FunctionCells {
 public:
  explicit FunctionCells(std::pmr::memory_resource* memory)
      : cells(memory), memory_(memory), texts_(memory), by_path_(memory), outside_(memory) {}

  /// Sets the slots of the sample that `cells` has begun.
  void sample(const Snapshot& snapshot);
  /// Gives the phases that `then` has, and its time outside them, their functions when `cells` had these values.
  void load(const Values& values, Snapshot& then) const;

  Cells cells;

 private:
  struct Entry;
  using Entries = std::pmr::vector<Entry>;

  struct Entry {
    const std::pmr::string* name;
    const std::pmr::string* file;
    std::uint32_t line;
    Slot slot;
    Entries children;
  };

  const std::pmr::string* intern(std::string_view text);
  void sample(const std::vector<PhaseStats>& phases, TrendId parent);
  void sample(const std::vector<FunctionStats>& functions, Entries& entries);
  void load(const Values& values, std::vector<PhaseStats>& phases, TrendId parent) const;
  static std::vector<FunctionStats> functions_of(const Entries& entries, const Values& values);

  std::pmr::memory_resource* memory_;
  std::pmr::set<std::pmr::string, std::less<>> texts_;
  std::pmr::unordered_map<std::uint64_t, Entries> by_path_;
  Entries outside_;
};

}  // namespace observatory::server_detail::history
