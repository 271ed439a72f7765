#pragma once

namespace observatory::detail {

/// Puts the features that every program has to use. Called once, by start_up().
void start_features() noexcept;

}  // namespace observatory::detail
