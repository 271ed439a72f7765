#include "collect/packed_totals.h"

namespace observatory::detail {

PackedTotals::PackedTotals(const TotalsByPath& paths) {
  for (const auto& path : paths) {
    const PathTotals& totals = path.second;
    const auto add = [&](Kind kind, std::uint32_t index, std::uint64_t value) {
      if (value != 0) entries_.push_back(Entry{path.first, kind, index, value});
    };
    for (std::uint32_t i = 0; i < totals.sums.size(); ++i) {
      add(Kind::sum, i, static_cast<std::uint64_t>(totals.sums[i]));
      add(Kind::sum_above_64_bits, i, static_cast<std::uint64_t>(totals.sums[i] >> 64U));
    }
    for (std::uint32_t i = 0; i < totals.bins.size(); ++i) add(Kind::bin, totals.first_bin + i, totals.bins[i]);
    for (const auto& [slot, amount] : totals.counters) add(Kind::counter, slot, amount);
  }
  entries_ = std::vector(entries_);  // A copy has no spare capacity.
}

TotalsByPath PackedTotals::unpack() const {
  TotalsByPath paths;
  for (const Entry& entry : entries_) {
    PathTotals& totals = paths[entry.path];
    if (entry.kind == Kind::sum) totals.sums[entry.index] += entry.value;
    if (entry.kind == Kind::sum_above_64_bits) totals.sums[entry.index] += Wide{entry.value} << 64U;
    if (entry.kind == Kind::bin) totals.bin_at(entry.index) = entry.value;
    if (entry.kind == Kind::counter) totals.add_counter(entry.index, entry.value);
  }
  return paths;
}

}  // namespace observatory::detail
