#pragma once

#include <optional>

#include "recorder/stack_copy.h"

namespace observatory::detail {

/// Asks the thread that has this call open, if any has, to end it: only the owner may change a stack.
/// Threads: any, with recording suppressed.
void end_on_owner_thread(Token token);

/// The calls of a stack that other threads have ended. Their owner closes them when it next records, as of that end.
struct ForeignStop {
  const Frame* outermost;
  Stamp first;  ///< When the innermost call stopped running.
  Stamp last;   ///< When the phase around them began to.
};

/// Nothing if there are none. Under the registry lock.
std::optional<ForeignStop> foreign_stop(const ThreadState& thread, StackCopy& stack) noexcept;

}  // namespace observatory::detail
