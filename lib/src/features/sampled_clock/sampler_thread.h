// The sampled clock's thread.
#pragma once

namespace observatory::detail {

/// Starts it unless it runs. It ends by itself once no thread follows the sampled clock.
/// Threads: any, with recording suppressed.
void start_sampler() noexcept;

/// For the child of a fork(), which has no such thread.
void forget_sampler() noexcept;

}  // namespace observatory::detail
