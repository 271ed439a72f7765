// Reads what one thread recorded, by the protocol of lib/docs/architecture.md. It may be running, or have died at any
// instruction. Everything here throws a BadBox. Threads: one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "black_box/image.h"

namespace observatory::cli {

struct PathSums {
  double self_ns = 0;
  double calls = 0;
  double duration_ns = 0;
  double over_budget_calls = 0;
  double allocated_bytes = 0;
  double freed_bytes = 0;
  std::uint64_t max_ns = 0;
  std::uint64_t open = 0;
  std::map<std::uint32_t, std::uint64_t> bins{};
  std::map<std::uint32_t, std::uint64_t> counters{};  ///< By the slot of their series.
};

struct SeriesSums {
  std::uint64_t whole = 0;
  double real = 0;  ///< A counter's fractions, or a histogram's sum.
  std::vector<std::uint64_t> counts{};
};

struct BoxSums {
  void add(const BoxSums& more);

  std::map<std::uint64_t, PathSums> paths{};     ///< By id.
  std::map<std::uint64_t, SeriesSums> series{};  ///< By key.
};

/// Times are the process's wall time.
struct OpenCall {
  std::uint32_t path = 0;
  std::uint32_t id = 0;
  bool recurses = false;
  bool is_timed = false;  ///< It has a start.
  bool is_traced = false;
  std::int64_t start_ns = 0;
  std::int64_t resumed_ns = 0;  ///< The start of its present turn.
  std::string detail{};
};

struct BoxThread {
  std::uint64_t serial = 0;
  std::uint64_t id = 0;
  std::string name{};
  std::uint64_t address = 0;
  std::vector<OpenCall> stack{};
  BoxSums sums{};
};

/// Those that have not been retired, oldest first, with nothing read of their cells.
std::vector<BoxThread> list_threads(const BoxNotes& notes);

/// The wall time of its last transition. If its timeline is its CPU time, that of its latest call's start.
std::int64_t last_record_ns(BoxImage& image, const BoxNotes& notes, const BoxThread& thread);

/// Fills in the stack and the sums. Its running phase counts up to `until_ns`, at which the process was alive.
void read_cells(BoxImage& image, const BoxNotes& notes, std::int64_t until_ns, BoxThread& thread);

/// What the threads that have exited recorded.
BoxSums read_retired(const BoxNotes& notes);

/// A wall time, which is within a century of zero.
std::int64_t checked_time(std::uint64_t word);

inline std::uint32_t slot_in_key(std::uint64_t key) noexcept { return static_cast<std::uint32_t>(key) / 2; }

}  // namespace observatory::cli
