#pragma once

#include "recorder/stacks/function_names.h"

namespace observatory::detail {

/// As FunctionNames::numbers_of(), but it ends at the function that called into the standard library. That one, and not
/// malloc() or a futex, is the answer to who allocates or waits.
FunctionNumbers program_stack_of(SampledStack stack, const Path& path);

}  // namespace observatory::detail
