#pragma once

#include "recorder/feature.h"

namespace observatory::detail {

/// Runs once, when the library is loaded or at its first use if that comes sooner. Call it, with recording suppressed,
/// before taking any lock.
void start_up() noexcept;

/// Puts the value that a setting now has in force. Under the settings lock, with recording suppressed.
void apply_setting(Setting changed);

/// Only the library that `observatory run --all` preloads has this, which then decides whether the core starts.
[[gnu::weak, gnu::visibility("hidden")]] void start_preloaded() noexcept;

}  // namespace observatory::detail
