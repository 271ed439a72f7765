#pragma once

#include <string_view>

#include "recorder/thread_state.h"

namespace observatory::detail {

/// Opens a Capture under the innermost phase, for a call that returns to `caller`. Threads: the owner of the state.
Token enter_capture_from(ThreadState& thread, const void* caller, std::string_view name,
                         std::string_view text) noexcept;

}  // namespace observatory::detail
