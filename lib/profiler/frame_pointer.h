#pragma once

#include <cstdint>

#include "platform/stack_reader.h"
#include "platform/unwind_tables.h"

namespace observatory::detail {

/// The kernel tells only the stack pointer of a blocked thread. This finds the frame pointer of the first frame that
/// needs one, whose entry is given. Zero if it needs none, or if that cannot be told. No module may be unloaded
/// meanwhile.
std::uintptr_t find_frame_pointer(const FunctionEntry& entry, const StartFrame& frame, StackReader& stack) noexcept;

}  // namespace observatory::detail
