#pragma once

#include <cstddef>
#include <cstdint>

namespace observatory::detail {

/// What recording spends time on beyond the plain phase that every call is. Each is counted by path, and priced when
/// a snapshot is taken. Counters and gauges are missing, since counting their adds would double their cost.
enum class RecordKind : std::uint8_t {
  run_time_name,  ///< A call whose name was looked up.
  context,        ///< A call under a Context, or a Task.
  capture,
  captured_call,    ///< A call that was logged.
  memory_peak,      ///< A call that ended with a peak to store.
  suspension,       ///< A task taken off a thread and put back.
  suspended_call,   ///< Each phase that was open inside it.
  lone_suspension,  ///< A suspension by the fast path of a Task with nothing open inside it.
  // These happen inside a phase rather than at its ends.
  memory_change,
  detail,
  captured_count,
  replayed_call,  ///< A call that a Capture has read from the log.
  observation,
  series_look_up,
};

inline constexpr std::size_t record_kind_count = static_cast<std::size_t>(RecordKind::series_look_up) + 1;

}  // namespace observatory::detail
