// The one way in which generic code reads and writes a figure of a phase. Values are Wide on both ways: a field
// and its excess together.
#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/excess.h"

namespace observatory::detail {

/// The struct that holds a figure, which is also its object in a dump.
enum class PhasePart : std::uint8_t { phase, duration, memory };

struct PhaseField {
  PhasePart part;
  bool optional;  ///< It can be absent although its part is there.
  /// The 64 bits alone. Null if the field or its part is absent.
  const std::uint64_t* (*find)(const PhaseStats& phase) noexcept;
  /// Likewise, and makes the part if it is absent.
  void (*store)(PhaseStats& phase, std::uint64_t value) noexcept;
  /// Makes the field absent if it is optional, else zero.
  void (*clear)(PhaseStats& phase) noexcept;
  KeyPath path{};  ///< The table of measures fills it in.

  /// Nothing if the field or its part is absent.
  [[nodiscard]] std::optional<Wide> get(const PhaseStats& phase) const noexcept {
    const std::uint64_t* value = find(phase);
    if (value == nullptr) return std::nullopt;
    return with_excess(*value, phase.excess, path);
  }

  /// Makes the part if it is absent. It allocates only for a value past 64 bits.
  void set(PhaseStats& phase, Wide value) const { store(phase, split_excess(value, phase.excess, path)); }
};

constexpr std::string_view key_prefix_of(PhasePart part) noexcept {
  if (part == PhasePart::phase) return "";
  return part == PhasePart::duration ? "duration." : "memory.";
}

template <class Part>
inline constexpr PhasePart part_of = PhasePart::phase;
template <>
inline constexpr PhasePart part_of<DurationStats> = PhasePart::duration;
template <>
inline constexpr PhasePart part_of<MemoryStats> = PhasePart::memory;

/// Null if the phase lacks that part.
template <PhasePart part, class Phase>
auto* find_part(Phase& phase) noexcept {
  if constexpr (part == PhasePart::duration) {
    return phase.duration ? &*phase.duration : nullptr;
  } else if constexpr (part == PhasePart::memory) {
    return phase.memory ? &*phase.memory : nullptr;
  } else {
    return &phase;
  }
}

template <auto member>
struct FieldAccess;

template <class Part, class Value, Value Part::*member>
struct FieldAccess<member> {
  static constexpr PhasePart part = part_of<Part>;

  static const std::uint64_t* find(const PhaseStats& phase) noexcept {
    const Part* holder = find_part<part>(phase);
    if (holder == nullptr) return nullptr;
    if constexpr (std::is_integral_v<Value>) {
      return &(holder->*member);
    } else {
      const Value& value = holder->*member;
      return value ? &*value : nullptr;
    }
  }

  static void store(PhaseStats& phase, std::uint64_t value) noexcept {
    if (part == PhasePart::duration && !phase.duration) phase.duration = DurationStats{};
    if (part == PhasePart::memory && !phase.memory) phase.memory = MemoryStats{};
    find_part<part>(phase)->*member = value;
  }

  static void clear(PhaseStats& phase) noexcept {
    if (Part* holder = find_part<part>(phase)) holder->*member = {};
  }

  static constexpr PhaseField field{part, !std::is_integral_v<Value>, find, store, clear};
};

/// The accessors of a member of PhaseStats, DurationStats or MemoryStats.
template <auto member>
inline constexpr PhaseField field_of = FieldAccess<member>::field;

}  // namespace observatory::detail
