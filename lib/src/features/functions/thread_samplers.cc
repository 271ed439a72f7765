#include "features/functions/thread_samplers.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/hash_index.h"
#include "base/locks.h"
#include "platform/pages.h"
#include "platform/quiet_thread.h"
#include "platform/scheduler.h"
#include "platform/this_thread.h"
#include "recorder/profiling_switch.h"

namespace observatory::detail {
namespace {

constexpr std::size_t max_sampled_threads = 32'768;
// The threads are looked at again once the process has computed this long for each, which bounds the cost of many.
constexpr std::uint64_t cpu_ns_per_thread_tended = 100'000;
// A thread that cannot be sampled is worth a problem once it has computed this long.
constexpr std::int64_t notable_unsampled_ns = 50'000'000;
// A thread that records nothing gets no timer before it has computed this long, by when it has set its signal mask.
constexpr std::int64_t settling_ns = 2'000'000;
constexpr std::int64_t every_tick_ns = 1'000;

/// Threads: under the features' lock. Its own thread's handler reads it, and may stop it.
struct ThreadSampler {
  /// A thread waits for its timer while it blocks the signal.
  enum class State : std::uint8_t { waiting, has_timer, has_event, has_timer_for_good, stopped };

  void stop() noexcept {
    const State was = state.exchange(State::stopped);
    if (was != State::waiting && was != State::stopped) delete_sample_timer(timer);
    if (was == State::has_event) close_sample_event(event);
  }

  std::atomic<State> state;
  std::atomic<bool> was_signalled;  ///< Since `since_cpu_ns`.
  int timer;
  void* event;
  std::int64_t since_cpu_ns;
  SampleWeights weights;
};

struct SamplerTable {
  [[nodiscard]] ThreadSampler* find(std::uint64_t thread) noexcept {
    for (std::size_t i = 0, end = used; i < end; ++i) {
      if (threads[i].load(std::memory_order_relaxed) == thread) return &samplers[i];
    }
    return nullptr;
  }

  std::atomic<std::uint32_t>& thread_of(const ThreadSampler& sampler) noexcept {
    return threads[static_cast<std::size_t>(&sampler - samplers.data())];
  }

  /// Null if there is no room.
  ThreadSampler* add(std::uint64_t thread, std::int64_t cpu_ns) noexcept {
    ThreadSampler* sampler = find(0);
    if (sampler == nullptr && used == samplers.size()) return nullptr;
    if (sampler == nullptr) sampler = &samplers[used++];
    sampler->state = ThreadSampler::State::waiting;
    sampler->since_cpu_ns = cpu_ns;
    sampler->was_signalled = false;
    thread_of(*sampler) = static_cast<std::uint32_t>(thread);
    return sampler;
  }

  void remove(ThreadSampler& sampler) noexcept {
    sampler.stop();
    thread_of(sampler) = 0;
  }

  std::atomic<std::size_t> used;
  std::atomic<std::int64_t> period_ns;  ///< Zero while sampling is stopped.
  std::atomic<std::uint64_t> stops;
  std::atomic<bool> met_blocked_signal;  ///< A handler has too little stack to record the problem itself.
  std::atomic<std::uint64_t> next_tending_cpu_ns;
  std::array<std::atomic<std::uint32_t>, max_sampled_threads> threads;  ///< Zero in a free place.
  std::array<ThreadSampler, max_sampled_threads> samplers;
};

using SamplerState = ThreadSampler::State;

// Made when functions are first sampled, and never freed.
constinit std::atomic<SamplerTable*> sampler_table{nullptr};

void decline_for_blocked_signal() noexcept {
  decline_profiling("Functions are not sampled on a thread that blocks SIGURG",
                    "Take that signal and SIGWINCH out of the mask of the threads that compute.");
}

std::int64_t random_below(std::int64_t bound, std::uint64_t thread) noexcept {
  const std::uint64_t random = mix(mix(0, thread), static_cast<std::uint64_t>(monotonic_ns()));
  return static_cast<std::int64_t>(random % static_cast<std::uint64_t>(bound));
}

/// Unless it has one. False if the thread blocks the signal.
bool give_timer(SamplerTable& table, std::uint64_t thread) noexcept {
  // A signal that stayed pending there could reach the host's sigwait() or interrupt its ppoll().
  const bool blocks = blocks_sample_signal(thread);
  const std::optional<std::int64_t> cpu_ns = read_cpu_ns(cpu_clock_of(thread));
  const std::lock_guard lock(locks->features);
  const std::int64_t period_ns = table.period_ns;
  if (period_ns == 0 || !cpu_ns) return true;
  ThreadSampler* sampler = table.find(thread);
  if (sampler == nullptr) sampler = table.add(thread, *cpu_ns);
  if (sampler != nullptr && sampler->state != SamplerState::waiting) return true;
  if (blocks) return false;
  const std::optional<int> timer = sampler == nullptr ? std::nullopt : create_sample_timer(thread);
  if (!timer) {
    if (sampler != nullptr) sampler->stop();
    if (!read_cpu_ns(cpu_clock_of(thread))) return true;  // It has just ended.
    decline_profiling("Functions are not sampled on a thread that could get no timer",
                      "Raise the limit of pending signals (ulimit -i).");
    return true;
  }
  sampler->timer = *timer;
  sampler->state = SamplerState::has_timer;
  // Random, so that threads which live for less than a period get their share. It is a whole number of the kernel's
  // ticks, since a timer fires only at the tick after it is due.
  const std::int64_t tick_ns = kernel_tick_ns();
  set_sample_timer(*timer, 1 + random_below(period_ns, thread) / tick_ns * tick_ns, period_ns);
  return true;
}

void give_event(SamplerTable& table, std::uint64_t thread) noexcept {
  const std::uint64_t stops = table.stops;
  const std::int64_t usual_ns = table.period_ns;
  if (usual_ns == 0) return;
  // No round number, with which a loop could keep step.
  const std::int64_t period_ns = usual_ns - usual_ns / 20 + random_below(usual_ns / 10, thread);
  void* event = open_sample_event(thread, period_ns);
  const std::int64_t cpu_ns = read_cpu_ns(cpu_clock_of(thread)).value_or(0);
  std::unique_lock lock(locks->features);
  if (ThreadSampler* sampler = table.stops == stops ? table.find(thread) : nullptr) {
    SamplerState expected = SamplerState::has_timer;
    if (sampler->state == expected) {
      sampler->event = event;
      sampler->weights = {period_ns, kernel_tick_ns(), cpu_ns};
    }
    if (event == nullptr) {
      sampler->state.compare_exchange_strong(expected, SamplerState::has_timer_for_good);
    } else if (sampler->state.compare_exchange_strong(expected, SamplerState::has_event)) {
      return set_sample_timer(sampler->timer, every_tick_ns, every_tick_ns);
    }
  }
  lock.unlock();
  if (event != nullptr) close_sample_event(event);
}

/// Gives the thread that has this place, or zero.
std::uint64_t tend_sampler(SamplerTable& table, ThreadSampler& sampler) noexcept {
  std::unique_lock lock(locks->features);
  const std::uint64_t thread = table.thread_of(sampler);
  if (thread == 0) return 0;
  const std::optional<std::int64_t> cpu_ns = read_cpu_ns(cpu_clock_of(thread));
  if (!cpu_ns || is_quiet_thread(thread)) {
    table.remove(sampler);
    return 0;
  }
  const std::int64_t computed_ns = *cpu_ns - sampler.since_cpu_ns;
  const SamplerState state = sampler.state;
  const bool is_notable = computed_ns >= notable_unsampled_ns + table.period_ns;
  const bool was_signalled = sampler.was_signalled;
  if (is_notable) {
    sampler.since_cpu_ns = *cpu_ns;
    sampler.was_signalled = false;
  }
  lock.unlock();
  if (state == SamplerState::waiting) {
    // A mask can be a passing one, as inside pthread_create().
    if (computed_ns > 0 && !give_timer(table, thread) && is_notable) decline_for_blocked_signal();
  } else if (was_signalled) {
    if (state == SamplerState::has_timer) give_event(table, thread);
  } else if (is_notable && state != SamplerState::stopped && blocks_sample_signal(thread)) {
    lock.lock();
    if (table.thread_of(sampler) == thread) table.remove(sampler);
    decline_for_blocked_signal();
  }
  return thread;
}

}  // namespace

bool start_samplers(std::int64_t period_ns) noexcept {
  if (sampler_table == nullptr) sampler_table = static_cast<SamplerTable*>(map_pages(sizeof(SamplerTable)));
  SamplerTable* table = sampler_table;
  if (table == nullptr) {
    record_problem(ProblemKind::out_of_memory);
    return false;
  }
  table->next_tending_cpu_ns = 0;
  table->period_ns = period_ns;
  return true;
}

void stop_samplers() noexcept {
  SamplerTable* table = sampler_table;
  if (table == nullptr) return;
  std::unique_lock lock(locks->features);
  table->period_ns = 0;
  ++table->stops;
  lock.unlock();
  for (ThreadSampler& sampler : std::span(table->samplers.data(), table->used)) {
    const std::lock_guard for_one(locks->features);
    table->remove(sampler);
  }
}

void start_sampler_of(std::uint64_t thread) noexcept {
  SamplerTable* table = sampler_table;
  if (table == nullptr || is_quiet_thread(thread)) return;
  // Another thread may be inside pthread_create(). It looks again itself, at its next record.
  if (!give_timer(*table, thread) && thread == os_thread_id()) decline_for_blocked_signal();
}

void stop_sampler_of(std::uint64_t thread) noexcept {
  SamplerTable* table = sampler_table;
  if (table == nullptr || table->period_ns == 0) return;
  const std::lock_guard lock(locks->features);
  if (ThreadSampler* sampler = table->find(thread)) table->remove(*sampler);
}

void tend_samplers() {
  SamplerTable* table = sampler_table;
  if (table != nullptr && table->met_blocked_signal.exchange(false)) decline_for_blocked_signal();
  if (table == nullptr || table->period_ns == 0 || process_cpu_ns() < table->next_tending_cpu_ns) return;
  const std::vector<std::uint64_t> threads = list_thread_ids();
  std::vector<std::uint64_t> known;
  for (ThreadSampler& sampler : std::span(table->samplers.data(), table->used)) {
    known.push_back(tend_sampler(*table, sampler));
  }
  std::ranges::sort(known);
  for (const std::uint64_t thread : threads) {
    if (!std::ranges::binary_search(known, thread) && read_cpu_ns(cpu_clock_of(thread)) >= settling_ns)
      start_sampler_of(thread);
  }
  table->next_tending_cpu_ns = process_cpu_ns() + std::max(threads.size(), known.size()) * cpu_ns_per_thread_tended;
}

WeighedSignal weigh_signal(const Interruption& interruption) noexcept {
  SamplerTable& table = *sampler_table.load();
  const std::uint64_t thread = os_thread_id();
  ThreadSampler* sampler = table.find(thread);
  if (sampler == nullptr) return {};
  sampler->was_signalled = true;
  if (interruption.was_blocked) {
    sampler->stop();
    table.met_blocked_signal = true;
  }
  const SamplerState state = sampler->state;
  if (state == SamplerState::stopped) return {};
  if (state != SamplerState::has_event) {
    return {{static_cast<std::int64_t>(interruption.timer_periods) * table.period_ns}, true};
  }
  const auto cpu_ns = [&] { return read_cpu_ns(cpu_clock_of(thread)).value_or(0); };
  SampleWeights& weights = sampler->weights;
  if (interruption.timer_periods == 0) return {weights.at_event(cpu_ns())};
  return {weights.is_kernel_tick(read_own_ticked_time()) ? weights.at_kernel_tick(cpu_ns()) : SampleWeights::Weights{}};
}

void forget_samplers() noexcept {
  SamplerTable* table = sampler_table;
  if (table == nullptr) return;
  table->used = 0;
  table->next_tending_cpu_ns = 0;
}

}  // namespace observatory::detail
