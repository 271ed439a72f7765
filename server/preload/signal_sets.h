#pragma once

#include <csignal>

namespace observatory::preload {

/// Whether a set stands for every signal, with perhaps some exceptions. One that lists chosen signals never has this
/// one, which Linux does not send.
inline bool is_blanket(const sigset_t& set) noexcept { return sigismember(&set, SIGSTKFLT) == 1; }

}  // namespace observatory::preload
