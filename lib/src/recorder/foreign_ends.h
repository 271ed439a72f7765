#pragma once

#include "recorder/layout.h"

namespace observatory::detail {

/// Asks the thread that has this call open, if any has, to end it: only the owner may change a stack.
/// Threads: any, with recording suppressed.
void end_on_owner_thread(Token token);

}  // namespace observatory::detail
