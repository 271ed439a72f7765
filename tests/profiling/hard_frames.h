// Code whose stacks are hard to walk. The first three ask for many more samples than the library takes.
#pragma once

#include <chrono>

namespace hard {

void throw_and_catch(std::chrono::milliseconds length);
void switch_fibers(std::chrono::milliseconds length);

/// In assembly whose tables say that its frame is where nothing is mapped.
void compute_with_wild_frame_pointer(std::chrono::milliseconds length);

/// GCC describes such a frame by expressions.
void compute_on_realigned_stack(std::chrono::milliseconds length);

}  // namespace hard
