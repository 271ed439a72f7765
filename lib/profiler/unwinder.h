// GCC's unwinder, in a copy that is this library's alone. The program's own copy takes a lock, and may allocate, once
// a JIT compiler has registered frames with it. None is ever registered with this one. Threads: any, also in a signal
// handler.
#pragma once

#include <cstdint>

extern "C" {

/// Says whether to go on. `address` is in the instruction that is running, and `function` is zero without unwind
/// tables.
using ObsDetailVisitFrame = bool (*)(void* state, std::uintptr_t address, std::uintptr_t function);

/// Visits the frames that the innermost signal interrupted, innermost first.
void obs_detail_unwind(ObsDetailVisitFrame visit, void* state) noexcept;

/// The start of the function that a call returns to. Its module must stay loaded meanwhile.
std::uintptr_t obs_detail_enclosing_function(std::uintptr_t return_address) noexcept;
}
