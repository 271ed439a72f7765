// Connects the lower layers to the higher ones.
#pragma once

namespace observatory::detail {

/// Lets model/ and format/ reach the recorder. Called once, by start_up().
void install_recorder_hooks() noexcept;

}  // namespace observatory::detail
