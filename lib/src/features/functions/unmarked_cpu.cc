#include "features/functions/unmarked_cpu.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "platform/quiet_thread.h"
#include "platform/this_process.h"
#include "recorder/process_state.h"
#include "recorder/registry/problems.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

struct RecordedCpu final : ThreadPart {
  static constexpr FeatureId feature = FeatureId::functions;

  void clear() noexcept override { before_ns.set(0); }

  Cell<std::int64_t> before_ns;  ///< What a snapshot may have counted as unmarked, before the thread's first record.
  Cell<std::int64_t> last_ns;    ///< Zero until it exits.
};

/// About what it costs to read another thread's CPU clock.
constexpr double clock_reading_ns = 2000;

constinit std::int64_t retired_cpu_ns = 0;  // Under the retired lock.
// Under the collector lock.
constinit UnmarkedCpu unmarked_cpu;
constinit double host_ns_at_last_reading = 0;
// Written only before the first record.
constinit bool started_among_threads = false;
constinit std::int64_t main_threads_earlier_ns = 0;

std::optional<std::int64_t> recorded_cpu_ns(const ThreadState& thread) noexcept {
  const std::optional<std::int64_t> now_ns = read_cpu_ns(thread.cpu_clock);
  const RecordedCpu* own = thread.parts.find<RecordedCpu>();
  if (own == nullptr || (!now_ns && own->last_ns.read() == 0)) return now_ns;
  return now_ns.value_or(own->last_ns.read()) - own->before_ns.get();
}

}  // namespace

void leave_out_earlier_cpu_time() noexcept {
  started_among_threads = !has_never_had_threads();
  main_threads_earlier_ns = read_cpu_ns(own_cpu_clock()).value_or(0);
}

void note_recording_thread(ThreadState& thread) noexcept {
  if (thread.parts.find<RecordedCpu>() != nullptr || !try_allocating([&] { thread.parts.ensure<RecordedCpu>(); }))
    return;
  if (process_state.has_been_read || thread.attached_during_exit || started_among_threads) {
    thread.parts.find<RecordedCpu>()->before_ns.set(read_cpu_ns(thread.cpu_clock).value_or(0));
  } else if (thread.id == static_cast<std::uint64_t>(process_state.pid)) {
    thread.parts.find<RecordedCpu>()->before_ns.set(main_threads_earlier_ns);
  }
}

void note_last_cpu_time(ThreadState& thread) noexcept {
  if (RecordedCpu* own = thread.parts.find<RecordedCpu>())
    own->last_ns.publish(read_cpu_ns(thread.cpu_clock).value_or(0));
}

void retire_cpu_time(const ThreadState& thread) noexcept {
  const RecordedCpu* own = thread.parts.find<RecordedCpu>();
  if (own != nullptr) retired_cpu_ns += std::max<std::int64_t>(own->last_ns.read() - own->before_ns.get(), 0);
}

UnmarkedCpu read_unmarked_cpu(double process_cpu_ns, bool was_sampled, UnmarkedReading reading) {
  const double host_ns = process_cpu_ns - static_cast<double>(quiet_threads_cpu_ns());
  // In an idle program, reading every clock would cost more time than it could find.
  const double cost_ns = clock_reading_ns * static_cast<double>(all_threads.size());
  if (reading == UnmarkedReading::may_lag && host_ns - host_ns_at_last_reading < cost_ns) return unmarked_cpu;
  std::int64_t known_ns = 0;
  for (const ThreadRef& thread : split_threads([&] { known_ns += retired_cpu_ns; })) {
    const std::optional<std::int64_t> ns = recorded_cpu_ns(*thread);
    if (!ns) return unmarked_cpu;
    known_ns += *ns;
  }
  host_ns_at_last_reading = host_ns;
  const double rise_ns = std::max(host_ns - static_cast<double>(known_ns) - unmarked_cpu.ns, 0.0);
  unmarked_cpu.ns += rise_ns;
  if (was_sampled) unmarked_cpu.while_sampled_ns += rise_ns;
  return unmarked_cpu;
}

void restart_unmarked_cpu() noexcept {
  retired_cpu_ns = main_threads_earlier_ns = 0;
  started_among_threads = false;
  unmarked_cpu = {};
  host_ns_at_last_reading = 0;
  forget_quiet_threads();
}

}  // namespace observatory::detail
