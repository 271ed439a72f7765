// The C++ file of a C program.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/// Time stands still but for this.
void pass(int nanoseconds);

/// Calls `inner` inside a phase of C++, which takes 1 ns itself.
void through_cpp(void (*inner)(void));  // NOLINT(modernize-redundant-void-arg)

#ifdef __cplusplus
}
#endif
