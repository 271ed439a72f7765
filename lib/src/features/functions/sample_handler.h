// Takes a sample in the signal's handler. Threads: any, with recording suppressed, under the settings lock.
#pragma once

namespace observatory::detail {

/// Installs the signal's handler and says so, or records as a problem why it must not.
bool install_sample_handler();

}  // namespace observatory::detail
