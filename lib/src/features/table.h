// The table of features. A row is a folder of features/, which defines `NAME_feature`.
//
// A row that says `at_start` is in every program, since the environment or a Zone can ask for it. One that says
// `on_use` joins when the program first calls it, so a linker may drop it from the others.
#pragma once

#include <cstddef>

// clang-format off
#define OBS_FEATURES(ROW)       \
  ROW(metrics, on_use)          \
  ROW(memory, at_start)         \
  ROW(tasks, on_use)            \
  ROW(captures, on_use)         \
  ROW(trace, at_start)          \
  ROW(cpu_split, at_start)      \
  ROW(functions, at_start)      \
  ROW(waits, at_start)          \
  ROW(heap, at_start)           \
  ROW(sampled_clock, at_start)
// clang-format on

namespace observatory::detail {

#define OBS_FEATURE_NAME(name, joins) name,
enum class FeatureId : std::size_t { OBS_FEATURES(OBS_FEATURE_NAME) count };
#undef OBS_FEATURE_NAME

inline constexpr auto feature_count = static_cast<std::size_t>(FeatureId::count);

}  // namespace observatory::detail
