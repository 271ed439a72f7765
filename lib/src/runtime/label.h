#pragma once

namespace observatory::detail {

/// Labels the process as OBSERVATORY_LABEL says. Called once, by start_up().
void label_from_environment() noexcept;

}  // namespace observatory::detail
