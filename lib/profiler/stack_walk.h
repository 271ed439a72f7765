#pragma once

#include "platform/profiler.h"

namespace observatory::detail {

/// As Profiler::walk_stack.
void walk_interrupted_stack(const ucontext_t& interrupted, std::span<const std::uintptr_t> openers,
                            SampledStack& stack) noexcept;

}  // namespace observatory::detail
