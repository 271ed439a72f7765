// What features are asked to profile: the switches that the program has set, and those that requests hold.
#pragma once

#include <string_view>

namespace observatory::detail {

/// At start-up, after the features have joined and before the setting is first applied.
void read_profile_variable();

/// set_profiling(), from the words of that variable. Threads: any.
void set_profile(std::string_view words) noexcept;

/// In the child of a fork(), where nothing would release them. It must not allocate, so the switches go off later, by
/// the next function.
void drop_profile_holds() noexcept;
/// Call it with recording suppressed, before a thread follows the settings.
void apply_dropped_profile_holds() noexcept;

}  // namespace observatory::detail
