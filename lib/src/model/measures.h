// The table of measures: each figure of a phase, declared once. Difference, merge, the dump's writer and reader, sums
// by name, the server's history and /metrics all walk it.
//
// To add a figure: give it a field in <observatory/snapshot.h>, fill that in collect/, add a row here, and show it in
// the reports that should have it. A new row is never Presence::always, since older dumps lack its key.
#pragma once

#include <observatory/snapshot.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/phase_field.h"

namespace observatory::detail {

enum class MeasureUnit : std::uint8_t { count, nanoseconds, bytes };

enum class Aggregation : std::uint8_t {
  sum,      ///< Rows add up, and a window subtracts.
  level,    ///< Rows add up, and a window has the later value.
  maximum,  ///< Rows give their highest, and a window has it only if it rose.
  setting,  ///< Rows give their highest, and a window has the later value.
};

/// When a figure that a phase has is written.
enum class Presence : std::uint8_t {
  always,
  unless_zero,
  with_budget,  ///< If the phase has a budget or has been over one. The zero lets increase() see a first slow call.
  with_split,   ///< If self time has been split. The zero tells a reader that this part was looked for.
};

enum class SeriesBy : std::uint8_t { path, name };

/// A family on /metrics: a counter for a sum, else a gauge. Nanoseconds are exported as seconds.
struct MeasureExport {
  std::string_view name{};  ///< After `observatory_`. Empty if the measure has no family of its own.
  std::string_view help{};
  SeriesBy by = SeriesBy::path;
  Presence presence = Presence::unless_zero;
  int position = 100;    ///< Families come in this order, then in the table's.
  bool sampled = false;  ///< An estimate under the sampled clock, which the help then says.
};

struct Measure {
  std::string_view key;  ///< In a dump, and unique in its part.
  PhaseField field;
  MeasureUnit unit;
  Aggregation aggregation;
  Presence in_dump;
  MeasureExport prometheus{};

  /// Zero if absent.
  [[nodiscard]] double value(const PhaseStats& phase) const noexcept { return field.get(phase).value_or(0); }
  [[nodiscard]] constexpr bool adds_up() const noexcept {
    return aggregation == Aggregation::sum || aggregation == Aggregation::level;
  }
  [[nodiscard]] constexpr bool is_peak() const noexcept {
    return aggregation == Aggregation::maximum && field.part == PhasePart::memory;
  }
};

/// In the order of a dump's keys.
inline constexpr auto measures = [] {
  using enum MeasureUnit;
  using enum Aggregation;
  using enum Presence;
  using enum SeriesBy;
  // clang-format off
  return std::to_array<Measure>({
      {"calls", field_of<&PhaseStats::calls>, count, sum, always,
       {"phase_calls_total", "Finished calls of a phase.", path, always, 3}},
      {"open", field_of<&PhaseStats::open>, count, level, always,
       {"phase_open_calls", "Calls of a phase that have started and not finished.", name, always}},
      {"total_ns", field_of<&PhaseStats::total_ns>, nanoseconds, sum, always,
       {"phase_seconds_total", "Thread time in a phase and the phases inside it.", path, always, 2, true}},
      {"self_ns", field_of<&PhaseStats::self_ns>, nanoseconds, sum, always,
       {"phase_self_seconds_total", "Thread time as the innermost open phase.", path, always, 1, true}},
      {"wait_ns", field_of<&PhaseStats::wait_ns>, nanoseconds, sum, unless_zero,
       {"phase_wait_seconds_total", "Time that a phase spent suspended in a task."}},
      {"budget_ns", field_of<&PhaseStats::budget_ns>, nanoseconds, setting, with_budget,
       {"phase_budget_seconds", "How long a call of a phase is meant to take at most.", name}},
      {"over_budget_calls", field_of<&PhaseStats::over_budget_calls>, count, sum, with_budget,
       {"phase_over_budget_calls_total", "Finished calls that took longer than their budget.", name, with_budget}},
      {"computing_ns", field_of<&PhaseStats::computing_ns>, nanoseconds, sum, with_split,
       {"phase_computing_seconds_total", "Self time spent running on a core.", path, with_split}},
      {"blocked_ns", field_of<&PhaseStats::blocked_ns>, nanoseconds, sum, unless_zero,
       {"phase_blocked_seconds_total", "Self time spent asleep, or waiting for a lock or for I/O.", path, with_split}},
      {"preempted_ns", field_of<&PhaseStats::preempted_ns>, nanoseconds, sum, unless_zero,
       {"phase_preempted_seconds_total", "Self time spent waiting for a core.", path, with_split}},
      {"overhead_ns", field_of<&PhaseStats::overhead_ns>, nanoseconds, sum, unless_zero},

      {"count", field_of<&DurationStats::count>, count, sum, always},
      {"sum_ns", field_of<&DurationStats::sum_ns>, nanoseconds, sum, always},
      {"max_ns", field_of<&DurationStats::max_ns>, nanoseconds, maximum, always},

      {"allocated_bytes", field_of<&MemoryStats::allocated_bytes>, bytes, sum, always,
       {"phase_allocated_bytes_total", "Bytes allocated in a phase and the phases inside it.", path, always}},
      {"peak_bytes", field_of<&MemoryStats::peak_bytes>, bytes, maximum, always,
       {"phase_peak_bytes", "The most bytes that one call held above those live at its start.", path, always}},
      {"absolute_peak_bytes", field_of<&MemoryStats::absolute_peak_bytes>, bytes, maximum, always},
      {"freed_bytes", field_of<&MemoryStats::freed_bytes>, bytes, sum, unless_zero,
       {"phase_freed_bytes_total", "Bytes freed in a phase and the phases inside it."}},

      {"allocated_bytes", field_of<&HeapStats::allocated_bytes>, bytes, sum, always,
       {"phase_heap_allocated_bytes_total", "Estimated bytes that a phase itself took from the heap.", path, always}},
      {"live_bytes", field_of<&HeapStats::live_bytes>, bytes, level, always,
       {"phase_heap_live_bytes", "Estimated bytes that a phase itself allocated and nobody has freed.", path, always}},
  });
  // clang-format on
}();

/// The place of the first row with that key, from that part on. A key that the table lacks does not compile.
consteval std::size_t measure_index(std::string_view key, PhasePart part = PhasePart::phase) {
  std::size_t index = 0;
  while (measures.at(index).key != key || measures.at(index).field.part < part) ++index;
  return index;
}

/// The rows that code needs by name.
namespace measure {
inline constexpr const Measure& calls = measures[measure_index("calls")];
inline constexpr const Measure& total_ns = measures[measure_index("total_ns")];
inline constexpr const Measure& self_ns = measures[measure_index("self_ns")];
inline constexpr const Measure& open = measures[measure_index("open")];
inline constexpr const Measure& wait_ns = measures[measure_index("wait_ns")];
inline constexpr const Measure& computing_ns = measures[measure_index("computing_ns")];
inline constexpr const Measure& blocked_ns = measures[measure_index("blocked_ns")];
inline constexpr const Measure& preempted_ns = measures[measure_index("preempted_ns")];
inline constexpr const Measure& overhead_ns = measures[measure_index("overhead_ns")];
inline constexpr const Measure& allocated_bytes = measures[measure_index("allocated_bytes")];
inline constexpr const Measure& freed_bytes = measures[measure_index("freed_bytes")];
inline constexpr const Measure& heap_live_bytes = measures[measure_index("live_bytes")];
inline constexpr const Measure& heap_allocated_bytes = measures[measure_index("allocated_bytes", PhasePart::heap)];
inline constexpr const Measure& budget_ns = measures[measure_index("budget_ns")];
inline constexpr const Measure& over_budget_calls = measures[measure_index("over_budget_calls")];
inline constexpr const Measure& peak_bytes = measures[measure_index("peak_bytes")];
inline constexpr const Measure& absolute_peak_bytes = measures[measure_index("absolute_peak_bytes")];
inline constexpr const Measure& duration_count = measures[measure_index("count")];
inline constexpr const Measure& duration_sum_ns = measures[measure_index("sum_ns")];
}  // namespace measure

/// The sampled clock times no call, so a zero would claim that none was over its budget.
constexpr Presence presence_under_clock(const Measure& row, Presence presence, bool is_sampled) noexcept {
  return is_sampled && &row == &measure::over_budget_calls ? Presence::unless_zero : presence;
}

/// The measures of one or more phases, each aggregated as its row says. A peak that one of them lacks because its
/// memory is freed elsewhere is absent, since the highest that is known may not be the highest.
class MeasureTotals {
 public:
  MeasureTotals() noexcept = default;
  explicit MeasureTotals(const PhaseStats& phase) noexcept { add(phase); }

  void add(const PhaseStats& phase) noexcept {
    for (std::size_t i = 0; i < measures.size(); ++i) {
      const std::optional<double> value = measures[i].field.get(phase);
      if (!value && measures[i].is_peak() && phase.memory && phase.memory->freed_elsewhere) withheld_[i] = true;
      if (!value) continue;
      values_[i] = measures[i].adds_up() ? values_[i] + *value : std::max(values_[i], *value);
      present_[i] = true;
    }
  }

  /// Zero if no phase had it.
  double operator[](const Measure& row) const noexcept { return values_[index_of(row)]; }

  [[nodiscard]] bool is_written(const Measure& row, Presence presence) const noexcept {
    if (!has(index_of(row))) return false;
    if (presence == Presence::always || (*this)[row] != 0) return true;
    return presence == Presence::with_budget && (*this)[measure::budget_ns] + (*this)[measure::over_budget_calls] != 0;
  }

  /// Sets each figure that some phase had.
  void store(PhaseStats& phase) const {
    for (std::size_t i = 0; i < measures.size(); ++i) {
      if (has(i)) measures[i].field.set(phase, values_[i]);
      // A phase that lacks a peak has its bytes, which come first and so have made the part.
      if (withheld_[i] && phase.memory) phase.memory->freed_elsewhere = true;
    }
  }

 private:
  static std::size_t index_of(const Measure& row) noexcept { return static_cast<std::size_t>(&row - measures.data()); }
  [[nodiscard]] bool has(std::size_t index) const noexcept { return present_[index] && !withheld_[index]; }

  std::array<double, measures.size()> values_{};
  std::array<bool, measures.size()> present_{};
  std::array<bool, measures.size()> withheld_{};
};

}  // namespace observatory::detail
