#pragma once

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

extern const unsigned line_of_heavy;

}  // namespace mix
