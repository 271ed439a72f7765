#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "features/table.h"
#include "recorder/cell.h"
#include "recorder/feature_parts.h"

namespace observatory::detail {

struct OffCpuTime {
  [[nodiscard]] std::uint64_t ns() const noexcept { return blocked_ns + preempted_ns + unexplained_ns; }

  OffCpuTime operator+(const OffCpuTime& more) const noexcept {
    return {blocked_ns + more.blocked_ns, preempted_ns + more.preempted_ns, unexplained_ns + more.unexplained_ns};
  }

  std::uint64_t blocked_ns = 0;
  std::uint64_t preempted_ns = 0;
  std::uint64_t unexplained_ns = 0;  ///< One or the other, where the kernel does not say which.
};

/// A node's stretches of about one length that were measured, with the older ones fading out.
struct MeasuredStretches {
  float count = 0;
  float ns = 0;
  float blocked_ns = 0;
  float preempted_ns = 0;
  float unexplained_ns = 0;
  float sleeps = 0;
  int surprises = 0;  ///< How many in a row waited much longer than these suggest; if negative, much less.
};

/// What was assumed of the stretches since the CPU clock was last read.
struct EstimatedStretches {
  float sleeps = 0;
  std::uint64_t computing_ns = 0;  ///< So the next read can find this much waiting that was theirs.
};

/// A node's time off the CPU. Threads: the owner writes, and the collector reads the cells.
struct OffCpuCells final : NodePart {
  static constexpr FeatureId feature = FeatureId::cpu_split;

  void clear() noexcept override { ::new (this) OffCpuCells; }

  Sum blocked_ns;
  Sum preempted_ns;
  Sum unexplained_ns;
  std::array<MeasuredStretches, 4> by_length{};
};

/// Which part of a thread's self times passed while `cpu` was on, as of its last switch. It never changes.
struct MeasuredSelfTimes {
  bool is_on = false;
  /// By path id: while it is on, the self time that was not measured; while it is off, the rest.
  std::unordered_map<std::uint32_t, std::uint64_t> ns_by_path{};

  [[nodiscard]] std::uint64_t measured_ns(std::uint32_t path, std::uint64_t self_ns) const noexcept {
    const auto found = ns_by_path.find(path);
    const std::uint64_t ns = std::min(self_ns, found == ns_by_path.end() ? 0 : found->second);
    return is_on ? self_ns - ns : ns;
  }
};

/// One of the kernel's running sums for a thread, less what it gained while `cpu` was off. One stretch can outlast many
/// switches. Threads: any may read it, and whoever switches writes it under the settings lock.
class ProfiledSum {
 public:
  [[nodiscard]] bool is_paused() const noexcept { return paused_at_ns_.get() != not_paused; }

  [[nodiscard]] std::int64_t of(std::int64_t kernels_ns) const noexcept {
    const std::int64_t paused_at_ns = paused_at_ns_.read();
    return std::min(paused_at_ns, kernels_ns - unprofiled_ns_.read());
  }

  /// Pauses it, or resumes it if it is paused.
  void toggle(std::int64_t kernels_ns) noexcept {
    if (!is_paused()) return paused_at_ns_.publish(kernels_ns - unprofiled_ns_.get());
    unprofiled_ns_.publish(kernels_ns - paused_at_ns_.get());
    paused_at_ns_.publish(not_paused);
  }

 private:
  static constexpr std::int64_t not_paused = INT64_MAX;

  Cell<std::int64_t> paused_at_ns_{not_paused};
  Cell<std::int64_t> unprofiled_ns_;
};

/// How far a thread has accounted for its time off the CPU, which is its wall time less its CPU time.
/// Threads: the owner, but any may read the cells, and may start a meter under the thread list's lock.
struct OffCpuMeter final : ThreadPart {
  static constexpr FeatureId feature = FeatureId::cpu_split;

  /// The CPU clock of a child of fork() starts again.
  void clear() noexcept override {
    is_started.set(false);
    estimated.reset();
    has_parents_times = true;
  }

  // Under the thread list's lock.
  std::shared_ptr<const MeasuredSelfTimes> measured;
  bool has_parents_times = false;  ///< `measured` is of the process that forked, and counts as null.

  Cell<bool> is_started;
  // The kernel's running figures, up to what has been charged to phases.
  Cell<std::int64_t> off_cpu_ns;
  Cell<std::int64_t> run_delay_ns;
  Sum sleeps;

  ProfiledSum profiled_off_cpu;
  ProfiledSum profiled_run_delay;

  /// What had been charged when an open call began. It is noted at the call's first wait.
  struct CallStart {
    std::uint64_t token = 0;
    OffCpuTime charged;
  };

  Cell<std::int64_t> on_since_ns;  ///< The wall time at which it last started or resumed.
  OffCpuTime charged;
  std::array<CallStart, 32> call_starts{};  ///< By depth. A deeper call has no split of its own.

  std::optional<EstimatedStretches> estimated;
  // In earned time. Each read moves the first on, and once that passes the present, reads rest.
  std::int64_t reads_paid_until_ns = 0;
  std::int64_t resting_until_ns = 0;
  std::uint64_t slept_ns = 0;  ///< In waits that had a sleep, since the run delay was last read.
  float delay_share = 0;       ///< How much of such waits was run delay at that read.
  bool has_run_delay = false;  ///< The kernel gave one then.
};

}  // namespace observatory::detail
