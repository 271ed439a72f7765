// Gives every thread of the host a timer, and those that compute a perf event too.
// Threads: any, with recording suppressed.
#pragma once

#include <cstdint>

#include "features/functions/sample_weights.h"
#include "platform/sample_signal.h"

namespace observatory::detail {

/// Lets threads be sampled once for each `period_ns` that they compute. False if memory ran out.
bool start_samplers(std::int64_t period_ns) noexcept;
void stop_samplers() noexcept;

/// Each does nothing while sampling is stopped.
void start_sampler_of(std::uint64_t thread) noexcept;
void stop_sampler_of(std::uint64_t thread) noexcept;

/// Finds the threads that have started or ended, and opens perf events. For one thread of the library's.
void tend_samplers();

struct WeighedSignal {
  SampleWeights::Weights weights;
  bool is_by_ticks_alone = false;
};

/// What a signal on this thread stands for. For its handler.
WeighedSignal weigh_signal(const Interruption& interruption) noexcept;

/// For the child of a fork(), which has one thread and neither timers nor events.
void forget_samplers() noexcept;

}  // namespace observatory::detail
