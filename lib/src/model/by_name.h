// Sums by name, for the flat report, /metrics and merge().
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/measures.h"

namespace observatory::detail {

/// Phases of one name, which must outlive it.
struct NameSum {
  std::string_view name{};
  MeasureTotals totals{};
  std::vector<const PhaseStats*> phases{};

  /// Their counters summed by name, in the order first met.
  [[nodiscard]] std::vector<PhaseCounter> counters() const {
    std::vector<PhaseCounter> sums;
    std::unordered_map<std::string_view, std::size_t> places;
    for (const PhaseStats* phase : phases) {
      for (const PhaseCounter& counter : phase->counters) {
        const auto [place, added] = places.try_emplace(counter.name, sums.size());
        if (added) sums.push_back({counter.name});
        sums[place->second].value += counter.value;
      }
    }
    return sums;
  }
};

/// Threads: one.
class SumsByName {
 public:
  /// Adds the phase itself, and not its children. Gives its name's place in rows().
  std::size_t add(const PhaseStats& phase) {
    const std::size_t place = place_of(phase.name);
    rows_[place].totals.add(phase);
    rows_[place].phases.push_back(&phase);
    return place;
  }

  /// Makes an empty row for a new name, which must outlive this object.
  std::size_t place_of(std::string_view name) {
    const auto [place, added] = places_.try_emplace(name, rows_.size());
    if (added) rows_.push_back({name});
    return place->second;
  }

  /// In the order first met.
  [[nodiscard]] const std::vector<NameSum>& rows() const noexcept { return rows_; }

 private:
  std::vector<NameSum> rows_;
  std::unordered_map<std::string_view, std::size_t> places_;
};

}  // namespace observatory::detail
