// The phase tree, flattened into the bounded rows that Prometheus gets.
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace observatory::server_detail {

/// One path, or all of a name's paths that are past the limit.
struct PathRow {
  std::string_view phase{};
  std::string path{};
  std::uint64_t self_ns = 0;
  std::uint64_t total_ns = 0;
  std::uint64_t calls = 0;
  std::uint64_t wait_ns = 0;
  std::optional<std::uint64_t> allocated_bytes{};
  std::optional<std::uint64_t> peak_bytes{};
  std::vector<PhaseCounter> counters{};
};

/// All paths that end in one name.
struct NameRow {
  std::string_view phase{};
  std::uint32_t first_id = 0;
  std::uint64_t open = 0;
  std::uint64_t budget_ns = 0;
  std::uint64_t over_budget_calls = 0;
  std::uint64_t stalled_threads = 0;
  std::vector<const DurationStats*> durations{};
};

/// It points into the snapshot that it was made from.
struct PhaseRows {
  std::vector<PathRow> paths;
  std::vector<NameRow> names;  ///< In the order first recorded.
};

inline constexpr std::string_view overflow_label = "(overflow)";

PhaseRows phase_rows(const Snapshot& snapshot, std::size_t max_paths);

}  // namespace observatory::server_detail
