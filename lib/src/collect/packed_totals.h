#pragma once

#include <cstdint>
#include <vector>

#include "recorder/registry/path_totals.h"

namespace observatory::detail {

/// The sums in a TotalsByPath that are not zero, small enough to keep for each of thousands of threads.
/// Threads: a plain value.
class PackedTotals {
 public:
  PackedTotals() = default;
  explicit PackedTotals(const TotalsByPath& paths);

  [[nodiscard]] TotalsByPath unpack() const;

 private:
  enum class Kind : std::uint32_t { sum, sum_above_64_bits, bin, counter };

  struct Entry {
    std::uint32_t path;
    Kind kind : 2;
    std::uint32_t index : 30;
    std::uint64_t value;
  };

  std::vector<Entry> entries_;
};

}  // namespace observatory::detail
