#pragma once

namespace observatory::detail {

/// Takes the clock, the label and the profiling that the environment asks for. Called once, by start_up().
void read_settings_from_environment() noexcept;

}  // namespace observatory::detail
