// The one way in which generic code reads and writes a figure of a phase, whatever the type of its field.
#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <optional>
#include <type_traits>

#include "model/saturation.h"

namespace observatory::detail {

/// The struct that holds a figure, which is also its object in a dump.
enum class PhasePart : std::uint8_t { phase, duration, memory, heap };

struct PhaseField {
  PhasePart part;
  bool optional;  ///< It can be absent although its part is there.
  /// Nothing if the field or its part is absent.
  std::optional<double> (*get)(const PhaseStats& phase) noexcept;
  /// Makes the part if it is absent.
  void (*set)(PhaseStats& phase, double value) noexcept;
  /// Makes the field absent if it is optional, else zero.
  void (*clear)(PhaseStats& phase) noexcept;
};

template <class Part>
inline constexpr PhasePart part_of = PhasePart::phase;
template <>
inline constexpr PhasePart part_of<DurationStats> = PhasePart::duration;
template <>
inline constexpr PhasePart part_of<MemoryStats> = PhasePart::memory;
template <>
inline constexpr PhasePart part_of<HeapStats> = PhasePart::heap;

/// Null if the phase lacks that part.
template <PhasePart part, class Phase>
auto* find_part(Phase& phase) noexcept {
  if constexpr (part == PhasePart::duration) {
    return phase.duration ? &*phase.duration : nullptr;
  } else if constexpr (part == PhasePart::memory) {
    return phase.memory ? &*phase.memory : nullptr;
  } else if constexpr (part == PhasePart::heap) {
    return phase.heap ? &*phase.heap : nullptr;
  } else {
    return &phase;
  }
}

template <auto member>
struct FieldAccess;

template <class Part, class Value, Value Part::*member>
struct FieldAccess<member> {
  static constexpr PhasePart part = part_of<Part>;

  static std::optional<double> get(const PhaseStats& phase) noexcept {
    const Part* holder = find_part<part>(phase);
    return holder == nullptr ? std::nullopt : std::optional<double>(holder->*member);
  }

  static void set(PhaseStats& phase, double value) noexcept {
    if (part == PhasePart::duration && !phase.duration) phase.duration = DurationStats{};
    if (part == PhasePart::memory && !phase.memory) phase.memory = MemoryStats{};
    if (part == PhasePart::heap && !phase.heap) phase.heap = HeapStats{};
    if constexpr (std::is_floating_point_v<Value>) {
      find_part<part>(phase)->*member = value;
    } else {
      find_part<part>(phase)->*member = saturated(value);
    }
  }

  static void clear(PhaseStats& phase) noexcept {
    if (Part* holder = find_part<part>(phase)) holder->*member = {};
  }

  static constexpr PhaseField field{part, !std::is_arithmetic_v<Value>, get, set, clear};
};

/// The accessors of a member of PhaseStats, or of one of its parts.
template <auto member>
inline constexpr PhaseField field_of = FieldAccess<member>::field;

}  // namespace observatory::detail
