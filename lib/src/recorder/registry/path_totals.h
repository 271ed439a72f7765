// What has been recorded of one path, as plain numbers, and the tree that such rows make.
#pragma once

#include <observatory/snapshot.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/wide.h"
#include "model/measures.h"
#include "recorder/registry/names.h"
#include "recorder/registry/peak.h"

namespace observatory::detail {

/// The figures that cannot be summed or subtracted.
struct Extremes {
  std::uint64_t max_ns = 0;
  Peak peak;
  Peak absolute_peak;
  std::string peak_detail;

  /// `detail` is called only if this peak is the highest so far.
  template <class Detail>
  void add_peak(Peak above_start, Peak absolute, Detail detail) {
    absolute_peak = std::max(absolute_peak, absolute);
    if (!(peak < above_start)) return;
    detail(peak_detail);
    peak = above_start;
  }
};

struct PathTotals {
  /// Amounts by series slot.
  using Counters = std::vector<std::pair<std::uint32_t, std::uint64_t>>;

  /// By row of the table of measures. Totals, bytes and the count of durations leave out what build_tree() works out.
  std::array<Wide, measures.size()> sums{};
  Extremes ever{};
  Extremes recent{};  ///< Since the last reset().
  std::uint32_t first_bin = 0;
  std::vector<std::uint64_t> bins{};
  Counters counters{};

  Wide& operator[](const Measure& row) noexcept { return sums[static_cast<std::size_t>(&row - measures.data())]; }
  Wide operator[](const Measure& row) const noexcept { return sums[static_cast<std::size_t>(&row - measures.data())]; }

  /// Counts calls that have a duration.
  void add_calls(std::uint32_t bin, std::uint64_t count);
  std::uint64_t& bin_at(std::uint32_t bin);
  void add_counter(std::uint32_t slot, std::uint64_t amount);
  /// In the order in which their metrics were declared.
  [[nodiscard]] Counters counters_in_order() const;
  [[nodiscard]] bool idle() const noexcept;

  /// Does all of absorb() that can fail, and changes no figure.
  void make_room_for(const PathTotals& other);
  /// Adds what an exited thread recorded.
  void absorb(PathTotals&& other);
};

/// By path id.
using TotalsByPath = std::unordered_map<std::uint32_t, PathTotals>;

/// Rows are listed parents first and siblings in order. Row 0 is the root.
struct TreeRow {
  const Name* name = nullptr;
  std::uint32_t parent = 0;
  const PathTotals* totals = nullptr;  ///< Null for a row that is there only as an ancestor.
  std::uint32_t id = 0;                ///< The path's, in the process-wide tree.
  bool incomplete = false;
};

/// Its use of the stack does not grow with the depth of the tree.
std::vector<PhaseStats> build_tree(const std::vector<TreeRow>& rows);

/// Gives the phases of the process-wide tree their maxima and peaks since the last reset(), in place of those of all
/// time.
void use_recent_extremes(std::vector<PhaseStats>& phases, const TotalsByPath& totals);

/// The rows of the process-wide tree in which something was recorded, and their ancestors. Paths with an id from
/// `first_id` to `last_id` are listed in any case, so that a path never appears ahead of one that was already there.
std::vector<TreeRow> rows_of(const TotalsByPath& totals, std::uint32_t first_id = 1, std::uint32_t last_id = 0);

}  // namespace observatory::detail
