#pragma once

#include "platform/profiler.h"

namespace observatory::detail {

/// As Profiler::walk_stack.
void walk_interrupted_stack(const ucontext_t& interrupted, std::span<const std::uintptr_t> openers,
                            SampledStack& stack) noexcept;

/// As Profiler::walk_from.
void walk_stack_from(const StartFrame& start, StackReader* other, std::span<const std::uintptr_t> openers,
                     SampledStack& stack) noexcept;

/// As Profiler::is_standard_library.
bool is_standard_library(std::uint32_t module) noexcept;

}  // namespace observatory::detail
