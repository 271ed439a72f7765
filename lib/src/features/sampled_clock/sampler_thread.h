// The sampled clock's thread.
#pragma once

#include <cstdint>

namespace observatory::detail {

/// Starts it unless it runs. It ends by itself once no thread follows the sampled clock.
/// Threads: any, with recording suppressed.
void start_sampler() noexcept;

/// The CPU time that it has taken, which is part of the overhead.
std::uint64_t sampler_cost_ns() noexcept;

/// For the child of a fork(), which has no such thread.
void forget_sampler() noexcept;

}  // namespace observatory::detail
