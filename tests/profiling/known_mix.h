#pragma once

#include <array>
#include <chrono>

namespace mix {

/// Opens the phase "mix". It spends three parts in heavy(), and one in inlined() inside light().
void run(std::chrono::milliseconds part);

/// Opens the phase "inner" from a function that is inlined into this one.
void run_inlined_opener(std::chrono::milliseconds length);

/// Computes under twice `depth` frames of two functions that call each other.
void descend(int depth, std::chrono::milliseconds length);

/// Computes in the member `store` of a template whose full name has over a thousand bytes.
void run_long_name(std::chrono::milliseconds length);

/// Opens the phase "frame" `hz` times a second, until that has computed for `length`. In it step<0>(), step<1>() and
/// step<2>() take an eighth of the period each, or call_system() takes the second's place. Gives their CPU times in ms.
std::array<double, 3> run_frames(int hz, std::chrono::milliseconds length, bool with_system_calls);

/// Opens the phase "evaluate", and computes under stacks that hardly ever recur.
void run_random_stacks(std::chrono::milliseconds length);

extern const unsigned line_of_heavy;

}  // namespace mix
