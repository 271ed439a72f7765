// The phase tree, flattened into the bounded rows that Prometheus gets.
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/by_name.h"

namespace observatory::server_detail {

/// One path, or all of a name's paths that are past the limit.
struct PathRow {
  std::string_view phase{};
  std::string path{};
  detail::MeasureTotals totals{};
  std::vector<PhaseCounter> counters{};
  bool is_idle = false;
};

/// All paths that end in one name.
struct NameRow : detail::NameSum {
  std::uint32_t first_id = UINT32_MAX;
  std::uint64_t stalled_threads = 0;
};

/// It points into the snapshot that it was made from.
struct PhaseRows {
  std::vector<PathRow> paths;
  std::vector<NameRow> names;  ///< In the order first recorded.
};

PhaseRows phase_rows(const Snapshot& snapshot, std::size_t max_paths);

}  // namespace observatory::server_detail
